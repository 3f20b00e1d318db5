import { unescape as unescapeUrl } from 'node:querystring';
import type { ErrorCode } from '../../operators/types/record.js';
import { messageOf } from '../errors.js';
import type { AssetCache } from './asset-cache.js';
import { Clock } from './clock.js';
import { documentOf } from './document.js';
import { lookExpression, type Snapshot, type Wait } from './in-page/scripts.js';
import type { BrowserRequest, PausedRequest } from './protocol.js';
import { Relay } from './relay.js';
import type { Occupant, Tab } from './tab.js';
import { Traffic } from './traffic.js';
import type { Rendered, RenderOptions, RenderRequest } from './types.js';
import { within } from './within.js';

/** For the tab's previous page to make way. */
const HANDOVER_MS = 3000;
/** For a page whose time is up to give what it has. */
const LAST_LOOK_MS = 2000;

export interface Attempt {
  rendered: Rendered;
  /** The tab crashed or never reached the page, which may be no fault of this page's. */
  tabFailed: boolean;
}

export function failure(code: ErrorCode, message: string): Rendered {
  return { kind: 'failure', error: { code, message } };
}

/** One attempt at one page in one tab. */
export class Rendering implements Occupant {
  readonly attempt: Promise<Attempt>;
  readonly #tab: Tab;
  readonly #page: RenderRequest;
  readonly #options: RenderOptions;
  readonly #traffic = new Traffic();
  readonly #clock: Clock;
  readonly #relay: Relay;
  readonly #handover: NodeJS.Timeout | undefined;
  #phase: 'navigating' | 'served' | 'running' | 'over' = 'navigating';
  #resolve!: (attempt: Attempt) => void;
  #reject!: (error: unknown) => void;

  constructor(tab: Tab, page: RenderRequest, options: RenderOptions, cache: AssetCache) {
    this.#tab = tab;
    this.#page = page;
    this.#options = options;
    this.#clock = new Clock(options.timeoutMs, () => this.#guard(this.#lookOneLastTime()));
    this.#relay = new Relay(page, options, cache, this.#clock);
    this.attempt = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    this.#handover = tab.uses > 0 ? setTimeout(() => this.onGone(), HANDOVER_MS) : undefined;
    tab.occupant = this;
    this.#guard(tab.navigate(page.url));
  }

  onPaused(paused: PausedRequest): void {
    if (paused.resourceType === 'Document') this.#onDocumentRequest(paused);
    else if (this.#phase === 'navigating') this.#tab.answer(paused, undefined);
    else void this.#serve(paused);
  }

  onCommit(): void {
    if (this.#phase !== 'served') return;
    this.#phase = 'running';
    clearTimeout(this.#handover);
    this.#guard(this.#options.waitFor === undefined ? this.#settle() : this.#awaitElement());
  }

  onRequestBegan(id: string, request: BrowserRequest): void {
    if (this.#phase === 'running') this.#traffic.began(id, request);
  }

  onRequestFinished(id: string): void {
    this.#traffic.finished(id);
  }

  onLeaving(url: string): void {
    if (this.#phase === 'running' && /^https?:/.test(url)) this.#end({ kind: 'redirect', location: url });
  }

  onGone(): void {
    this.#end(failure('render-crash', 'the page crashed its tab'), true);
  }

  #onDocumentRequest(paused: PausedRequest): void {
    // Chromium and Node escape a few characters differently.
    const isPage = unescapeUrl(paused.request.url) === unescapeUrl(this.#page.url.replace(/#.*/, ''));
    const expected = this.#phase === 'navigating' && paused.frameId === this.#tab.frameId;
    const serves = expected && (isPage || this.#tab.uses === 1);
    if (serves) this.#phase = 'served';
    this.#tab.answer(paused, serves ? documentOf(this.#page) : undefined);
  }

  async #serve(paused: PausedRequest): Promise<void> {
    try {
      this.#tab.answer(paused, await this.#traffic.serve(paused, (awaited) => this.#relay.answer(paused, awaited)));
    } catch (error) {
      this.#tab.answer(paused, undefined);
      this.#leave();
      this.#reject(error);
    }
  }

  /** The page has settled when it comes to rest without a request having stirred meanwhile. */
  async #settle(): Promise<void> {
    while (this.#phase === 'running') {
      await this.#traffic.idle();
      const { steps } = this.#traffic;
      const snapshot = await this.#look('quiet');
      if (steps === this.#traffic.steps) this.#end(this.#judge(snapshot));
    }
  }

  async #awaitElement(): Promise<void> {
    this.#end(this.#judge(await this.#look('found')));
  }

  async #lookOneLastTime(): Promise<void> {
    const running = this.#phase === 'running';
    const snapshot = running ? await within(LAST_LOOK_MS, this.#look('none')) : undefined;
    if (snapshot === undefined) this.#end(this.#timeout("the page's scripts were still running"), !running);
    else this.#end(this.#judge(snapshot));
  }

  #look(wait: Wait): Promise<Snapshot> {
    const { waitFor: selector, maxBodyBytes: maxLength } = this.#options;
    return this.#tab.evaluate(lookExpression({ wait, url: this.#page.url, selector, maxLength })) as Promise<Snapshot>;
  }

  #judge(snapshot: Snapshot): Rendered {
    const { waitFor, maxBodyBytes } = this.#options;
    if (snapshot.kind === 'unparsed') return this.#timeout('the page was still loading');
    if (snapshot.kind === 'unmatched') return this.#timeout(`nothing matched "${waitFor}"`);
    if (snapshot.kind === 'page' && Buffer.byteLength(snapshot.html) <= maxBodyBytes) return snapshot;
    return failure('too-large', `the rendered page is larger than ${maxBodyBytes} bytes`);
  }

  #timeout(state: string): Rendered {
    return failure('timeout', `${state} after ${this.#options.timeoutMs / 1000} s`);
  }

  #guard(work: Promise<void>): void {
    work.catch((error) => {
      const [reason] = messageOf(error).split('\n', 1);
      this.#end(failure('render-crash', `the page broke its tab: ${reason?.slice(0, 200)}`), true);
    });
  }

  #end(rendered: Rendered, tabFailed = false): void {
    this.#leave();
    this.#resolve({ rendered, tabFailed });
  }

  #leave(): void {
    if (this.#phase === 'over') return;
    this.#phase = 'over';
    this.#tab.occupant = undefined;
    clearTimeout(this.#handover);
    this.#clock.stop();
    this.#traffic.stop();
    this.#relay.close();
  }
}
