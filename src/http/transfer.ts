import { hostOf, originOf, targetOf } from '../url/parts.js';
import type { Budget } from './body/budget.js';
import { Download, type DownloadOwner } from './body/download.js';
import type { Dialer } from './connect/dialer.js';
import type { CookieJar } from './cookies/jar.js';
import { asHttpError, cancelled, failureOf, HttpError } from './failure.js';
import type { HttpOptions } from './options.js';
import type { RequestHeaders } from './request-headers.js';
import type { Exchange, HttpRequest, Reply } from './types.js';
import type { Watchdog, Watched } from './watchdog.js';
import type { Connection, Progress, Receiver } from './wire/connection.js';
import type { Head } from './wire/head.js';
import { locationOf } from './wire/location.js';
import type { Pool } from './wire/pool.js';

const IDEMPOTENT = new Set(['GET', 'HEAD', 'OPTIONS', 'PUT', 'DELETE', 'TRACE']);
const TIMEOUTS_PER_REQUEST = 10;

/** What the requests of one client share. */
export interface Shared {
  options: HttpOptions;
  headers: RequestHeaders;
  jar: CookieJar;
  dialer: Dialer;
  pool: Pool;
  budget: Budget;
  watchdog: Watchdog<Transfer>;
}

/** One request, from finding a connection to its reply. */
export class Transfer implements Exchange, Receiver, DownloadOwner, Watched {
  readonly reply: Promise<Reply>;
  place = -1;
  readonly #shared: Shared;
  readonly #request: HttpRequest;
  readonly #origin: string;
  readonly #method: string;
  #resolve: ((reply: Reply) => void) | undefined;
  #dialing: AbortController | undefined;
  #connection: Connection | undefined;
  #head: Head | undefined;
  #download: Download | undefined;
  #reused = false;
  #resent = false;
  #stirred = true;
  #silentMs = 0;
  #totalMs = 0;

  constructor(shared: Shared, request: HttpRequest) {
    this.#shared = shared;
    this.#request = request;
    this.#origin = originOf(request.url);
    this.#method = request.method?.toUpperCase() ?? 'GET';
    this.reply = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  get heard(): boolean {
    return this.#head !== undefined;
  }

  start(): void {
    this.#shared.watchdog.watch(this);
    // A kept connection may turn out to be closed, so only a request that may be resent takes that risk.
    const mayResend = !this.#request.retry && IDEMPOTENT.has(this.#method);
    const kept = mayResend ? this.#shared.pool.take(this.#origin) : undefined;
    this.#reused = kept !== undefined;
    if (kept === undefined) void this.#dial();
    else this.#sendOn(kept);
  }

  release(): void {
    if (this.#resolve !== undefined) this.fail(cancelled());
    this.#download?.release();
  }

  async #dial(): Promise<void> {
    const dialing = new AbortController();
    this.#dialing = dialing;
    const { pool, dialer, watchdog } = this.#shared;
    pool.makeRoom(watchdog.size);
    try {
      const socket = await dialer.dial(this.#origin, dialing.signal, () => this.onBytes());
      this.#dialing = undefined;
      if (dialing.signal.aborted) socket.destroy();
      else this.#sendOn(pool.adopt(this.#origin, socket));
    } catch (error) {
      this.fail(asHttpError(error));
    }
  }

  #sendOn(connection: Connection): void {
    const { url, headers: own, body = null } = this.#request;
    const { headers: chooser, jar, dialer } = this.#shared;
    let headers = chooser.for(this.#origin, jar.headerFor(url, this.#request.scriptCookies), own);
    let path = targetOf(url);
    const proxy = dialer.forwarderFor(this.#origin);
    if (proxy !== undefined) {
      path = this.#origin + path;
      if (proxy.authorization !== undefined) headers = [...headers, 'proxy-authorization', proxy.authorization];
    }
    this.#connection = connection;
    this.#stirred = true;
    connection.send({ method: this.#method, path, headers, body, blocking: false }, this);
  }

  tick(elapsedMs: number): void {
    if (this.#download?.waiting) return;
    const { timeoutMs } = this.#shared.options;
    this.#silentMs = this.#stirred ? 0 : this.#silentMs + elapsedMs;
    this.#stirred = false;
    this.#totalMs += elapsedMs;
    if (this.#silentMs >= timeoutMs) {
      const doing = this.#dialing ? 'connecting' : this.heard ? 'reading the body' : 'waiting for an answer';
      this.fail(new HttpError('timeout', `silent for ${timeoutMs / 1000} s while ${doing}`));
    } else if (this.#totalMs >= TIMEOUTS_PER_REQUEST * timeoutMs) {
      this.fail(new HttpError('timeout', `not finished after ${(TIMEOUTS_PER_REQUEST * timeoutMs) / 1000} s`));
    }
  }

  onBytes(): void {
    this.#stirred = true;
  }

  onHead(head: Head): void {
    const { jar, budget, options } = this.#shared;
    this.#head = this.#method === 'HEAD' ? { ...head, framing: 0 } : head;
    if (head.setCookies !== undefined) jar.receive(this.#request.url, head.setCookies);
    this.#download = new Download(this, this.#request, this.#head, budget, options.maxBodyBytes);
    this.#download.start();
  }

  onData(chunk: Buffer): void {
    this.#download?.push(chunk);
  }

  onEnd(): void {
    this.#shared.pool.give(this.#connection as Connection);
    this.#connection = undefined;
    this.#download?.end();
  }

  onBreak(error: HttpError, progress: Progress): void {
    this.#connection = undefined;
    if (this.#download !== undefined) this.#download.breakOff(error);
    else if (!this.#reused || progress === 'answered' || error.code === 'protocol') this.fail(error);
    else {
      this.#reused = false;
      this.#resent = progress === 'sent';
      this.#stirred = true;
      void this.#dial();
    }
  }

  pause(): void {
    this.#connection?.pause();
  }

  resume(): void {
    this.#stirred = true;
    this.#connection?.resume();
  }

  onBody(mediaType: string | undefined, body: Buffer | undefined): void {
    const head = this.#head as Head;
    if (this.#connection !== undefined) this.#shared.pool.drain(this.#connection, head);
    const location = locationOf(head, this.#request.url);
    const { status, headers } = head;
    this.#settle({ kind: 'answer', status, headers, mediaType, body, location, resent: this.#resent });
  }

  fail(error: HttpError): void {
    this.#dialing?.abort();
    this.#connection?.close();
    this.#settle(failureOf(error, hostOf(this.#request.url), this.#head?.status, this.#resent));
    this.#download?.release();
  }

  #settle(reply: Reply): void {
    this.#shared.watchdog.forget(this);
    this.#download?.stop();
    this.#resolve?.(reply);
    this.#resolve = this.#connection = undefined;
  }
}
