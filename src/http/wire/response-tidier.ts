import { ChunkTidier } from './chunk-tidier.js';
import type { Head } from './head.js';
import { HeadReader } from './head-reader.js';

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

/** Rewrites one response, as it arrives, in a form that undici's strict parser is sure to take. */
export class ResponseTidier {
  /** Has the real head. */
  readonly heads: HeadReader = new HeadReader();
  #chunks: ChunkTidier | undefined;

  /** Appends the tidy form of `bytes` to `tidy`. It may write over them. */
  push(bytes: Buffer, tidy: Buffer[]): void {
    if (this.heads.head !== undefined) return void this.#pushBody(bytes, tidy);
    const bodyStart = this.heads.push(bytes);
    const head = this.heads.head as Head | undefined;
    if (head === undefined) return;
    const text = tidyHead(head);
    if (head.framing === 'chunked') this.#chunks = new ChunkTidier();
    if (this.#chunks === undefined && text.length <= bodyStart) {
      // In the real head's place, so that most responses are one piece.
      const response = bytes.subarray(bodyStart - text.length);
      response.write(text, 'latin1');
      tidy.push(response);
    } else {
      tidy.push(Buffer.from(text, 'latin1'));
      this.#pushBody(bytes.subarray(bodyStart), tidy);
    }
  }

  #pushBody(body: Buffer, tidy: Buffer[]): void {
    if (this.#chunks !== undefined) this.#chunks.push(body, tidy);
    else if (body.length > 0) tidy.push(body);
  }
}
