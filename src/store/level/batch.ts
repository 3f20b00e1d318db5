import type { Level } from 'level';

/** Past this, the batch's buffer is given up after its write. */
const KEPT_BYTES = 8 * 1024 * 1024;

/** The side of a chained batch that `abstract-level` documents for implementors. */
interface NativeBatch {
  _put(key: string, value: string | Buffer): void;
  _del(key: string): void;
  _write(options: object): Promise<void>;
  _clear(): void;
  close(): Promise<void>;
}

/**
 * One atomic batch after another, in the same native buffer. Level's public batches copy each operation's options
 * and grow a new buffer each time, which takes twice as long.
 */
export class LevelBatch {
  /** Roughly, of what awaits `write`. */
  bytes = 0;
  readonly #database: Level<string, string | Buffer>;
  #batch: NativeBatch | undefined;

  constructor(database: Level<string, string | Buffer>) {
    this.#database = database;
  }

  /** An undefined value deletes the key. Not to be called during a `write`. */
  add(key: string, value: string | Buffer | undefined): void {
    this.#batch ??= this.#database.batch() as unknown as NativeBatch;
    if (value === undefined) this.#batch._del(key);
    else this.#batch._put(key, value);
    this.bytes += key.length + (value?.length ?? 0);
  }

  async write(): Promise<void> {
    const batch = this.#batch;
    if (batch === undefined || this.bytes === 0) return;
    // The native side does not check, and would crash.
    if (this.#database.status !== 'open') throw new Error('it is closed');
    await batch._write({});
    batch._clear();
    if (this.bytes > KEPT_BYTES) {
      this.#batch = undefined;
      await batch.close();
    }
    this.bytes = 0;
  }
}
