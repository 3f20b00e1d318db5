import { messageOf, RxcrawlError } from '../errors.js';
import type { FileMark } from '../ledger/schema.js';

/** Where JSONL goes. */
export interface Sink {
  /** Resolves once the lines, of which the last has this id, are out of our hands. */
  write(lines: string, lastId: number): Promise<void>;
  /** For a file that a resumed crawl can continue. */
  readonly mark?: FileMark | undefined;
  close(): Promise<void>;
}

/** The reader has gone, as `head` does. That ends a crawl, but is no failure. */
export class ReaderGoneError extends Error {}

export function writeError(name: string, cause: unknown): Error {
  const { code } = cause as NodeJS.ErrnoException;
  if (code === 'EPIPE' || code === 'ECONNRESET' || code === 'ERR_STREAM_DESTROYED') return new ReaderGoneError();
  return new RxcrawlError(`${name} cannot be written: ${messageOf(cause)}`, { cause });
}

export function streamSink(stream: NodeJS.WritableStream): Sink {
  // A write's callback gets the error; with no listener it would also be thrown.
  const ignore = (): void => {};
  let isSound = true;
  stream.on('error', ignore);
  return {
    write: (lines) =>
      new Promise((resolve, reject) => {
        isSound = false;
        stream.write(lines, (error) => {
          isSound = !error;
          if (error) reject(writeError('The output', error));
          else resolve();
        });
      }),
    close: async () => void (isSound && stream.off('error', ignore)),
  };
}
