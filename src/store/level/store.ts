import fs from 'node:fs';
import path from 'node:path';
import { Level } from 'level';
import { messageOf, RxcrawlError } from '../../errors.js';
import type { OrderedTable, Range, Store, Table, Update, Write } from '../store.js';
import { LevelBatch } from './batch.js';
import { LIVE_FILE, StoreInUseError } from './folder.js';

type Database = Level<string, string | Buffer>;

const PREFIX: Record<OrderedTable, string> = {
  meta: 'm',
  urls: 'u',
  queue: 'q',
  hosts: 'h',
  waiting: 'w',
  scope: 's',
  shortcuts: 'c',
  redirects: 'd',
  records: 'r',
  roots: 'o',
  versions: 'v',
  digests: 'g',
  held: 'l',
  traps: 't',
};
const AFTER_ALL_KEYS = '\x7f';
const PUBLISH_EVERY_MS = 1000;
/** Pages need not be written at once, and a batch holds a copy of each. */
const PIECE_BYTES = 3 * 1024 * 1024;
const ROWS_A_READ = 256;
const MB = 1024 * 1024;
/** LevelDB maps its open files into memory, so this, the least that it takes, bounds the process's size. */
const OPEN_FILES = 74;
/** Up to here a read on this thread costs less than a trip to the thread pool. */
const SYNC_READS = 16;

/** LevelDB's refusal of a second opening in one process also drops the lock that keeps other processes out. */
const openFolders = new Set<string>();

/**
 * A crawl in two LevelDB databases. `state` has everything that a commit must change at once. `pages` has the bulk,
 * keyed in order of arrival so that compaction never rewrites it. A commit writes its pages first: a crash in
 * between leaves pages that nothing refers to, and the resumed crawl writes over them.
 */
export class LevelStore implements Store {
  readonly durable: boolean;
  readonly #folder: string;
  readonly #realPath: string;
  readonly #state: Database;
  readonly #pages: Database;
  readonly #stateBatch: LevelBatch;
  readonly #pagesBatch: LevelBatch;
  #lastUpdate: Promise<unknown> = Promise.resolve();
  #publishedAt = Number.NEGATIVE_INFINITY;
  /** After a failed write LevelDB's log is torn, and a later write might be lost or stand without it. */
  #writeFailure: Error | undefined;

  private constructor(folder: string, durable: boolean) {
    this.durable = durable;
    this.#folder = folder;
    this.#realPath = fs.realpathSync(folder);
    this.#state = new Level(path.join(folder, 'state'), {
      maxOpenFiles: OPEN_FILES,
      maxFileSize: MB,
      writeBufferSize: 8 * MB,
      cacheSize: 4 * MB,
    });
    this.#pages = new Level(path.join(folder, 'pages'), {
      maxOpenFiles: OPEN_FILES,
      writeBufferSize: 8 * MB,
      cacheSize: MB,
      blockSize: 32 * 1024,
    });
    this.#stateBatch = new LevelBatch(this.#state);
    this.#pagesBatch = new LevelBatch(this.#pages);
  }

  static async open(folder: string, durable: boolean): Promise<LevelStore> {
    if (openFolders.has(fs.realpathSync(folder))) throw new StoreInUseError(folder);
    const store = new LevelStore(folder, durable);
    openFolders.add(store.#realPath);
    const results = await Promise.allSettled([store.#state.open(), store.#pages.open()]);
    const failure = results.find((result) => result.status === 'rejected');
    if (failure === undefined) return store;
    await store.close();
    const cause = failure.reason.cause ?? failure.reason;
    if (cause.code === 'LEVEL_LOCKED') throw new StoreInUseError(folder);
    throw new RxcrawlError(`The store ${folder} cannot be opened: ${messageOf(cause)}`, { cause });
  }

  async get(table: Table, keys: string[]): Promise<(string | undefined)[]> {
    const database = table === 'details' ? this.#pages : this.#state;
    const stored = keys.map((key) => keyIn(table, key));
    const values = keys.length > SYNC_READS ? await database.getMany(stored) : stored.map((k) => database.getSync(k));
    return values as (string | undefined)[];
  }

  async range(table: OrderedTable, { after, before, limit }: Range): Promise<[string, string][]> {
    const prefix = PREFIX[table];
    const bounds = { gt: prefix + (after ?? ''), lt: prefix + (before ?? AFTER_ALL_KEYS) };
    const iterator = this.#state.iterator({ ...bounds, highWaterMarkBytes: MB });
    const rows: [string, string][] = [];
    try {
      // Unlike `all`, this never looks past the last row wanted, where a long run of deleted keys may lie.
      while (rows.length < limit) {
        // An iterator keeps its last batch in native memory until a full GC, which may be far off. So that is one row.
        const batch = await iterator.nextv(Math.min(ROWS_A_READ, Math.max(1, limit - rows.length - 1)));
        if (batch.length === 0) break;
        for (const [key, value] of batch) rows.push([key.slice(1), value as string]);
      }
    } finally {
      await iterator.close();
    }
    return rows;
  }

  async body(key: string): Promise<Buffer | undefined> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.bodyChunks(key)) chunks.push(chunk);
    return chunks.length > 1 ? Buffer.concat(chunks) : chunks[0];
  }

  async *bodyChunks(key: string): AsyncGenerator<Buffer> {
    const body = await this.#pages.get<string, Buffer>(keyIn('bodies', key), { valueEncoding: 'buffer' });
    if (body !== undefined) yield body;
    else if (fs.existsSync(this.#fileOf(key))) yield* fs.createReadStream(this.#fileOf(key));
  }

  #fileOf(key: string): string {
    return path.join(this.#folder, `body-${Buffer.from(key).toString('hex')}`);
  }

  update<T>(work: (update: Update) => Promise<T>): Promise<T> {
    const result = this.#lastUpdate.then(async () => {
      const update: Update = {
        writes: [],
        owns: () => true,
        get: (table, keys) => this.get(table, keys),
        range: (table, range) => this.range(table, range),
        body: (key) => this.body(key),
        bodyChunks: (key) => this.bodyChunks(key),
      };
      const value = await work(update);
      await this.#write(update.writes);
      return value;
    });
    this.#lastUpdate = result.then(nothing, nothing);
    return result;
  }

  publish(summary: string): void {
    if (performance.now() < this.#publishedAt + PUBLISH_EVERY_MS) return;
    const file = path.join(this.#folder, LIVE_FILE);
    this.#publishedAt = performance.now();
    try {
      fs.writeFileSync(`${file}.new`, summary);
      fs.renameSync(`${file}.new`, file);
    } catch {
      // Only a courtesy to `report`. If the disk is full, the next commit says so.
    }
  }

  async close(): Promise<void> {
    await this.#lastUpdate;
    if (Number.isFinite(this.#publishedAt)) fs.rmSync(path.join(this.#folder, LIVE_FILE), { force: true });
    await Promise.all([this.#state.close(), this.#pages.close()]);
    openFolders.delete(this.#realPath);
  }

  async #write(writes: Write[]): Promise<void> {
    if (this.#writeFailure !== undefined) throw this.#writeFailure;
    const pages = this.#pagesBatch;
    const garbage: string[] = [];
    try {
      for (const { table, key: name, value } of writes) {
        const key = keyIn(table, name);
        if (table !== 'bodies' && table !== 'details') this.#stateBatch.add(key, value as string | undefined);
        else if (value === undefined) garbage.push(key);
        else if (typeof value !== 'string' && 'path' in value)
          await fs.promises.copyFile(value.path, this.#fileOf(name));
        else if (value.length > PIECE_BYTES) await this.#pages.put(key, value, { valueEncoding: 'buffer' });
        else pages.add(key, value);
        if (pages.bytes > PIECE_BYTES) await pages.write();
      }
      await pages.write();
      await this.#stateBatch.write();
      for (const key of garbage) pages.add(key, undefined);
      await pages.write();
    } catch (cause) {
      const message = `The store ${this.#folder} cannot be written: ${messageOf(cause)}`;
      this.#writeFailure = new RxcrawlError(message, { cause });
      throw this.#writeFailure;
    }
  }
}

function keyIn(table: Write['table'], key: string): string {
  if (table === 'bodies') return `${key}b`;
  return table === 'details' ? `${key}d` : PREFIX[table] + key;
}

function nothing(): void {}
