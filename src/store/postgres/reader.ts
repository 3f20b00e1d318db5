import type { OrderedTable, Range, StoreReader, Table } from '../store.js';
import { lookup, lookupValues, splitKey } from './keys.js';
import { tableName } from './schema.js';
import type { Query } from './session.js';

const AFTER_ALL_KEYS = '\x7f';
/** Bytes arrive as hexadecimal text, and a string has a greatest length. */
const BODY_PIECE = 64 * 1024 * 1024;

/** Reads one crawl's tables, inside a transaction or not. */
export class Reader implements StoreReader {
  readonly #query: Query;
  readonly #crawl: number;

  constructor(query: Query, crawl: number) {
    this.#query = query;
    this.#crawl = crawl;
  }

  async get(table: Table, keys: string[]): Promise<(string | undefined)[]> {
    if (keys.length === 0) return [];
    const rows = await this.#query<{ value: string | null }>({
      name: `get ${table}`,
      text: lookup(table, 'value'),
      values: lookupValues(this.#crawl, keys),
    });
    return rows.map(({ value }) => value ?? undefined);
  }

  async range(table: OrderedTable, { after, before, limit }: Range): Promise<[string, string][]> {
    const low = splitKey(after ?? '');
    const high = splitKey(before ?? AFTER_ALL_KEYS);
    const rows = await this.#query<{ key: string; value: string }>({
      name: `range ${table}`,
      text: `
        SELECT head || tail AS key, value FROM ${tableName(table)}
        WHERE crawl = $1 AND head BETWEEN $2 AND $4 AND (head > $2 OR tail > $3) AND (head < $4 OR tail < $5)
        ORDER BY head, tail LIMIT $6`,
      values: [this.#crawl, low.head, low.tail, high.head, high.tail, limit],
    });
    return rows.map(({ key, value }) => [key, value]);
  }

  async *bodyChunks(key: string): AsyncGenerator<Buffer> {
    const body = await this.body(key);
    if (body !== undefined) yield body;
  }

  async body(key: string): Promise<Buffer | undefined> {
    const { head, digest } = splitKey(key);
    const rows = await this.#query<{ piece: Buffer }>({
      name: 'get body',
      text: `
        SELECT substring(value FROM generate_series(0, length(value), ${BODY_PIECE}) + 1 FOR ${BODY_PIECE}) AS piece
        FROM ${tableName('bodies')} WHERE crawl = $1 AND head = $2 AND digest = $3`,
      values: [this.#crawl, head, digest],
    });
    return rows.length > 1 ? Buffer.concat(rows.map(({ piece }) => piece)) : rows[0]?.piece;
  }
}
