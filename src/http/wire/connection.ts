import type { Socket } from 'node:net';
import type { Dispatcher } from 'undici';
// The package's index also loads fetch, WebSocket, caches and mocks, which triples the time to start.
import Client from 'undici/lib/dispatcher/client.js';
import { asHttpError, cutShort, HttpError } from '../failure.js';
import { ChunkTidier } from './chunk-tidier.js';
import type { Head } from './head.js';
import { HeadReader } from './head-reader.js';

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

/** All that undici needs to know of a head: where the body ends. */
function tidyHead({ framing }: Head): string {
  const field =
    framing === 'close'
      ? 'connection:close'
      : framing === 'chunked'
        ? 'transfer-encoding:chunked'
        : `content-length:${framing}`;
  return `HTTP/1.1 200\r\n${field}\r\n\r\n`;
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
  #heads: HeadReader | undefined;
  #chunks: ChunkTidier | undefined;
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
      if (bytes === null || !this.#tryToTake(bytes)) return null;
    }
    return this.#tidy.shift() as Buffer;
  }

  /** Spares bytes that need not wait their trip through the stream's buffer and the next tick. */
  #takeAtOnce(bytes: Buffer | null): boolean {
    if (bytes === null || this.#paused || this.#socket.readableLength > 0) return false;
    if (this.#tryToTake(bytes)) this.#socket.emit('readable');
    return true;
  }

  #tryToTake(bytes: Buffer): boolean {
    try {
      this.#take(bytes);
      return true;
    } catch (error) {
      this.#tidy.length = 0;
      this.#break(asHttpError(error));
      return false;
    }
  }

  #take(bytes: Buffer): void {
    const heads = this.#heads;
    if (heads === undefined) throw new HttpError('connection', 'the server spoke before it was asked');
    this.#receiver?.onBytes();
    if (heads.head !== undefined) return void this.#takeBody(bytes);
    const bodyStart = heads.push(bytes);
    const head = heads.head as Head | undefined;
    if (head === undefined) return;
    const tidy = tidyHead(head);
    this.#chunks = head.framing === 'chunked' ? new ChunkTidier() : undefined;
    if (this.#chunks === undefined && tidy.length <= bodyStart) {
      // Written over the real head, so that most responses are one piece.
      const response = bytes.subarray(bodyStart - tidy.length);
      response.write(tidy, 'latin1');
      this.#tidy.push(response);
    } else {
      this.#tidy.push(Buffer.from(tidy, 'latin1'));
      this.#takeBody(bytes.subarray(bodyStart));
    }
  }

  #takeBody(body: Buffer): void {
    if (this.#chunks !== undefined) this.#chunks.push(body, this.#tidy);
    else if (body.length > 0) this.#tidy.push(body);
  }

  #break(error: HttpError): void {
    const receiver = this.#receiver;
    this.close();
    const heads = this.#heads;
    receiver?.onBreak(error, heads === undefined ? 'unsent' : heads.size === 0 ? 'sent' : 'answered');
  }

  #start(head: Head): void {
    this.#keepAlive = head.keepAlive;
    this.#receiver?.onHead(head);
  }

  #end(): void {
    const receiver = this.#receiver;
    this.#receiver = this.#heads = undefined;
    this.resume();
    receiver?.onEnd();
  }

  onRequestStart(): void {
    this.#heads = new HeadReader();
    this.resume();
  }

  onResponseStart(): void {
    this.#start(this.#heads?.head as Head);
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
    const redirect = this.#heads?.unfinishedRedirect();
    if (redirect === undefined) return void this.#break(this.#heads?.size ? cutShort() : asHttpError(error));
    this.#start(redirect);
    this.#end();
  }
}
