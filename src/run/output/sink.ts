import { writeError } from '../../errors.js';
import type { FileMark } from '../../frontier/state/schema.js';

/** Where JSONL goes. */
export interface Sink {
  /** Resolves once the lines, of which the last has this id, are out of our hands. */
  write(lines: string, lastId: number): Promise<void>;
  /** For a file that a resumed crawl can continue. */
  readonly mark?: FileMark | undefined;
  close(): Promise<void>;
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
