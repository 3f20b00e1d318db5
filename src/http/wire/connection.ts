import type { Socket } from 'node:net';
import type { Dispatcher } from 'undici';
// The package's index also loads fetch, WebSocket, caches and mocks, which triples the time to start.
import Client from 'undici/lib/dispatcher/client.js';
import { asHttpError, cutShort, HttpError } from '../failure.js';
import type { Head } from './head.js';
import { ResponseTidier } from './response-tidier.js';

const IDLE_MS = 15_000;

/** How far a request had come when its connection broke. */
export type Progress = 'unsent' | 'sent' | 'answered';

/** Gets one response. After `onEnd` or `onBreak`, or once it has closed the connection, it hears nothing more. */
export interface Receiver {
  onBytes(): void;
  onHead(head: Head): void;
  onData(chunk: Buffer): void;
  onEnd(): void;
  onBreak(error: HttpError, progress: Progress): void;
}

/**
 * One socket, driven by an undici client that can get no other, and so can never resend. undici's parser refuses
 * much that browsers accept, so it reads the socket through a filter that hands it every response in tidy form.
 */
export class Connection implements Dispatcher.DispatchHandler {
  readonly origin: string;
  readonly #socket: Socket;
  readonly #client: Client;
  readonly #readSocket: (size?: number) => Buffer | null;
  readonly #tidy: Buffer[] = [];
  #receiver: Receiver | undefined;
  #response: ResponseTidier | undefined;
  /** At first too: some servers answer before they have read the request. */
  #paused = true;
  #keepAlive = true;

  constructor(origin: string, socket: Socket) {
    this.origin = origin;
    this.#socket = socket;
    this.#readSocket = socket.read.bind(socket);
    // Only undici reads without a size; the stream itself calls read(0) to fill its buffer.
    socket.read = (size): Buffer | null => (size === undefined ? this.#readTidy() : this.#readSocket(size));
    const bufferBytes = socket.push.bind(socket);
    socket.push = (bytes): boolean => this.#takeAtOnce(bytes) || bufferBytes(bytes);
    let spent = false;
    this.#client = new Client(origin, {
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: IDLE_MS,
      connect: (_, connected): void => {
        if (spent) queueMicrotask(() => connected(new Error('connection closed'), null));
        else queueMicrotask(() => connected(null, socket));
        spent = true;
      },
    });
  }

  get reusable(): boolean {
    return this.#keepAlive && !this.#socket.destroyed;
  }

  send(request: Dispatcher.DispatchOptions, receiver: Receiver): void {
    this.#receiver = receiver;
    this.#client.dispatch(request, this);
  }

  /** Gives the rest of the current response to another receiver. */
  handOver(receiver: Receiver): void {
    this.#receiver = receiver;
    this.resume();
  }

  pause(): void {
    this.#paused = true;
  }

  resume(): void {
    if (!this.#paused) return;
    this.#paused = false;
    // undici has one parser for all sockets, and it may be running now.
    process.nextTick(() => this.#socket.emit('readable'));
  }

  close(): void {
    this.#receiver = undefined;
    this.#socket.destroy();
  }

  #readTidy(): Buffer | null {
    while (this.#tidy.length === 0) {
      const bytes = this.#paused || this.#socket.destroyed ? null : this.#readSocket();
      if (bytes === null || !this.#take(bytes)) return null;
    }
    return this.#tidy.shift() as Buffer;
  }

  /** Spares bytes that need not wait their trip through the stream's buffer and the next tick. */
  #takeAtOnce(bytes: Buffer | null): boolean {
    if (bytes === null || this.#paused || this.#socket.readableLength > 0) return false;
    if (this.#take(bytes)) this.#socket.emit('readable');
    return true;
  }

  #take(bytes: Buffer): boolean {
    try {
      if (this.#response === undefined) throw new HttpError('connection', 'the server spoke before it was asked');
      this.#receiver?.onBytes();
      this.#response.push(bytes, this.#tidy);
      return true;
    } catch (error) {
      this.#tidy.length = 0;
      this.#break(asHttpError(error));
      return false;
    }
  }

  #break(error: HttpError): void {
    const receiver = this.#receiver;
    this.close();
    const heads = this.#response?.heads;
    receiver?.onBreak(error, heads === undefined ? 'unsent' : heads.size === 0 ? 'sent' : 'answered');
  }

  #start(head: Head): void {
    this.#keepAlive = head.keepAlive;
    this.#receiver?.onHead(head);
  }

  #end(): void {
    const receiver = this.#receiver;
    this.#receiver = this.#response = undefined;
    this.resume();
    receiver?.onEnd();
  }

  onRequestStart(): void {
    this.#response = new ResponseTidier();
    this.resume();
  }

  onResponseStart(): void {
    this.#start(this.#response?.heads.head as Head);
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    this.#receiver?.onData(chunk);
  }

  onResponseEnd(): void {
    // undici takes a reset for the proper end of a body that has no length.
    if (this.#socket.errored) this.#break(cutShort());
    else this.#end();
  }

  onResponseError(_: unknown, error: Error): void {
    const redirect = this.#response?.heads.unfinishedRedirect();
    if (redirect === undefined) return void this.#break(this.#response?.heads.size ? cutShort() : asHttpError(error));
    this.#start(redirect);
    this.#end();
  }
}
