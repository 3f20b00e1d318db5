import { Readable } from 'node:stream';
import { mediaTypeOf, sniffMediaType } from '../../html/media-type.js';
import { asHttpError, cutShort, HttpError } from '../failure.js';
import type { HttpRequest } from '../types.js';
import type { Head } from '../wire/head.js';
import { type Budget, SMALL_BODY_BYTES } from './budget.js';
import { type Coding, codingsOf, decompress, decompressSmall } from './decompress.js';

const SNIFF_BYTES = 1445;
/** A compressed body is gathered up to this size in the hope of undoing it in one step. */
const SMALL_PACKED_BYTES = 64 * 1024;
const NO_CODINGS: readonly Coding[] = [];

/** The request that a download belongs to. */
export interface DownloadOwner {
  pause(): void;
  resume(): void;
  /** The download has moved on, if only by decompressing. */
  onBytes(): void;
  /** `body` is undefined where it was not wanted. */
  onBody(mediaType: string | undefined, body: Buffer | undefined): void;
  fail(error: HttpError): void;
}

function join(chunks: Buffer[], size: number): Buffer {
  const first = chunks[0];
  return first?.length === size ? first : Buffer.concat(chunks, size);
}

/** Gathers one response's body if it is wanted: decompressed, within the size limit and the memory budget. */
export class Download {
  /** Held up by the memory budget, which is no fault of the server's. */
  waiting = false;
  readonly #owner: DownloadOwner;
  readonly #request: HttpRequest;
  readonly #head: Head;
  readonly #budget: Budget;
  readonly #limit: number;
  readonly #codings: readonly Coding[];
  #mediaType: string | undefined;
  #sniffing = false;
  #chunks: Buffer[] = [];
  #size = 0;
  #packed: Buffer[] = [];
  #packedSize = 0;
  #stream: Readable | undefined;
  #brokeOff = false;
  #stopped = false;

  constructor(owner: DownloadOwner, request: HttpRequest, head: Head, budget: Budget, maxBodyBytes: number) {
    this.#owner = owner;
    this.#request = request;
    this.#head = head;
    this.#budget = budget;
    this.#limit = request.keepBytes ?? maxBodyBytes;
    const encoding = head.headers['content-encoding'];
    this.#codings = encoding === undefined ? NO_CODINGS : codingsOf(encoding);
  }

  start(): void {
    const { status, headers, framing } = this.#head;
    this.#mediaType = mediaTypeOf(headers['content-type']);
    const untyped = this.#mediaType === undefined && framing !== 0;
    // An error or a redirect that nobody wants is not worth waiting for, merely to name its type.
    this.#sniffing = untyped && (status < 300 || this.#request.wantsBody(status, undefined));
    if (!this.#sniffing) this.#decide();
  }

  push(chunk: Buffer): void {
    if (this.#stream !== undefined) {
      if (!this.#stream.push(chunk)) this.#owner.pause();
    } else if (this.#codings.length > 0) {
      this.#packed.push(chunk);
      this.#packedSize += chunk.length;
      if (this.#sniffing || this.#packedSize > SMALL_PACKED_BYTES) this.#startStream();
    } else {
      this.#accept(chunk);
      if (!this.#mustWait()) return;
      this.#owner.pause();
      this.#whenThereIsRoom().then(() => this.#owner.resume());
    }
  }

  end(): void {
    if (this.#stream === undefined && this.#packedSize > 0) {
      const body = decompressSmall(join(this.#packed, this.#packedSize), this.#codings, SMALL_BODY_BYTES);
      if (body === undefined) this.#startStream();
      else this.#accept(body);
    }
    if (this.#stream === undefined) this.#finish();
    else this.#stream.push(null);
  }

  /** Some servers declare the size that a body had before compression. Browsers accept it if that proves exact. */
  breakOff(error: HttpError): void {
    if (error.code !== 'truncated' || this.#codings.length === 0) return void this.#owner.fail(error);
    this.#brokeOff = true;
    this.end();
  }

  /** Drops what was gathered, and tells the owner nothing more. */
  stop(): void {
    this.#stopped = true;
    this.#chunks = this.#packed = [];
    this.#stream?.destroy();
  }

  release(): void {
    if (this.#size > SMALL_BODY_BYTES) this.#budget.release(this);
  }

  #decide(): void {
    const { status, framing } = this.#head;
    if (!this.#request.wantsBody(status, this.#mediaType)) return void this.#owner.onBody(this.#mediaType, undefined);
    if (typeof framing !== 'number' || this.#request.keepBytes !== undefined) return;
    // Compression can add a little to a body that does not shrink.
    if (framing > (this.#codings.length === 0 ? this.#limit : this.#limit * 1.01 + 1024)) this.#refuse();
  }

  #sniff(): void {
    this.#sniffing = false;
    this.#mediaType = sniffMediaType(Buffer.concat(this.#chunks, Math.min(this.#size, SNIFF_BYTES)));
    this.#decide();
  }

  #accept(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#sniffing && (this.#size >= SNIFF_BYTES || this.#size > this.#limit)) this.#sniff();
    if (this.#stopped) return;
    if (this.#size > SMALL_BODY_BYTES) this.#budget.hold(this, this.#size);
    if (this.#size <= this.#limit) return;
    if (this.#request.keepBytes === undefined) this.#refuse();
    else this.#owner.onBody(this.#mediaType, join(this.#chunks, this.#limit));
  }

  #refuse(): void {
    this.#owner.fail(new HttpError('too-large', `the body is larger than ${this.#limit} bytes`));
  }

  #finish(): void {
    if (this.#stopped) return;
    if (this.#brokeOff && this.#size !== this.#head.framing) return void this.#owner.fail(cutShort());
    if (this.#sniffing) this.#sniff();
    if (!this.#stopped) this.#owner.onBody(this.#mediaType, join(this.#chunks, this.#size));
  }

  #mustWait(): boolean {
    if (
      this.#size <= SMALL_BODY_BYTES ||
      this.#stopped ||
      this.waiting ||
      this.#request.side ||
      this.#request.isSubrequest
    )
      return false;
    return this.#budget.mustWait(this);
  }

  async #whenThereIsRoom(): Promise<void> {
    this.waiting = true;
    await new Promise<void>((wake) => this.#budget.wait(this, wake));
    this.waiting = false;
  }

  #startStream(): void {
    const stream = new Readable({ highWaterMark: SMALL_PACKED_BYTES, read: (): void => this.#owner.resume() });
    for (const chunk of this.#packed.splice(0)) stream.push(chunk);
    this.#stream = stream;
    this.#unpack(stream).catch((error) => this.#stopped || this.#owner.fail(asHttpError(error)));
  }

  async #unpack(stream: Readable): Promise<void> {
    for await (const chunk of decompress(stream.iterator({ destroyOnReturn: false }), this.#codings)) {
      if (this.#stopped) return;
      this.#owner.onBytes();
      this.#accept(chunk);
      if (this.#mustWait()) await this.#whenThereIsRoom();
    }
    this.#finish();
  }
}
