import { HttpError } from '../failure.js';

const LF = 0x0a;
const MAX_LINE_BYTES = 16 * 1024;
const SIZE_LINE = /^0*([\da-f]{1,12})[ \t]*(?:;|$)/i;
const LAST_CHUNK = Buffer.from('\r\n');

function malformed(): HttpError {
  return new HttpError('protocol', 'the response has a malformed chunk');
}

/** Rewrites the lines between chunks, where browsers allow padding, bare LFs and any trailer, and undici does not. */
export class ChunkTidier {
  #expecting: 'size' | 'end-of-data' | 'trailer' | 'nothing' = 'size';
  #dataLeft = 0;
  #line = '';
  #separator = '';

  /** Appends the tidy form of `bytes` to `tidy`. The data is not copied. */
  push(bytes: Buffer, tidy: Buffer[]): void {
    let at = 0;
    while (at < bytes.length && this.#expecting !== 'nothing') {
      if (this.#dataLeft > 0) {
        const data = bytes.subarray(at, at + this.#dataLeft);
        tidy.push(data);
        this.#dataLeft -= data.length;
        at += data.length;
        continue;
      }
      const lineFeed = bytes.indexOf(LF, at);
      this.#line += bytes.toString('latin1', at, lineFeed === -1 ? bytes.length : lineFeed);
      if (this.#line.length > MAX_LINE_BYTES) throw malformed();
      if (lineFeed === -1) return;
      this.#endLine(tidy);
      at = lineFeed + 1;
    }
  }

  #endLine(tidy: Buffer[]): void {
    const line = this.#line.trim();
    this.#line = '';
    if (this.#expecting === 'size') {
      const size = SIZE_LINE.exec(line)?.[1];
      if (size === undefined) throw malformed();
      tidy.push(Buffer.from(`${this.#separator}${size}\r\n`, 'latin1'));
      this.#separator = '\r\n';
      this.#dataLeft = Number.parseInt(size, 16);
      this.#expecting = this.#dataLeft === 0 ? 'trailer' : 'end-of-data';
    } else if (this.#expecting === 'end-of-data') {
      if (line !== '') throw malformed();
      this.#expecting = 'size';
    } else if (line === '') {
      tidy.push(LAST_CHUNK);
      this.#expecting = 'nothing';
    }
  }
}
