import { HttpError } from '../failure.js';
import { type Head, parseHead, STATUS_PREFIX_BYTES, statusLineOf } from './head.js';

export const MAX_HEAD_BYTES: number = 256 * 1024;
const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;

/** Finds the final head of one response in bytes that arrive in any pieces. Interim (1xx) heads are passed over. */
export class HeadReader {
  head: Head | undefined;
  /** Bytes taken so far. Interim heads count too, so that a server cannot send them for ever. */
  size = 0;
  #text = '';
  #atLineStart = false;

  /** Gives how many bytes of `chunk` belong to the head, which is all of them until `head` is set. */
  push(chunk: Buffer): number {
    let at = 0;
    while (at < chunk.length && this.head === undefined) at = this.#readFrom(chunk, at);
    return at;
  }

  /** Browsers follow a redirect whose sender hung up in place of sending the blank line. */
  unfinishedRedirect(): Head | undefined {
    try {
      const head = this.#atLineStart ? parseHead(this.#text) : undefined;
      const isRedirect = head?.headers.location !== undefined && head.status >= 300;
      return isRedirect ? { ...head, framing: 0, keepAlive: false } : undefined;
    } catch {
      return undefined;
    }
  }

  #readFrom(chunk: Buffer, from: number): number {
    let start = from;
    if (this.#text === '') while (start < chunk.length && (chunk[start] as number) <= SPACE) start++;
    const blankLineEnd = this.#findBlankLine(chunk, start);
    const end = blankLineEnd ?? chunk.length;
    this.size += end - from;
    if (this.size > MAX_HEAD_BYTES) {
      throw new HttpError('too-large', `the response's headers are larger than ${MAX_HEAD_BYTES / 1024} KB`);
    }
    const unchecked = this.#text.length < STATUS_PREFIX_BYTES;
    this.#text += chunk.toString('latin1', start, end);
    if (blankLineEnd !== undefined) {
      const head = parseHead(this.#text);
      if (head.status < 100 || head.status >= 200) this.head = head;
      this.#text = '';
    } else if (unchecked && this.#text.length >= STATUS_PREFIX_BYTES) statusLineOf(this.#text);
    return end;
  }

  #findBlankLine(chunk: Buffer, start: number): number | undefined {
    let atLineStart = this.#atLineStart;
    for (let at = start; at < chunk.length; at++) {
      const byte = chunk[at];
      if (byte === LF && atLineStart) {
        this.#atLineStart = false;
        return at + 1;
      }
      if (byte !== CR) atLineStart = byte === LF;
    }
    this.#atLineStart = atLineStart;
    return undefined;
  }
}
