import type { OrderedTable, StoreReader } from './store.js';

/** A table's rows after a key, a bounded number at a time. */
export async function* scan(
  store: Pick<StoreReader, 'range'>,
  table: OrderedTable,
  after?: string,
  limit = 1000,
): AsyncGenerator<[key: string, value: string][]> {
  for (let rows = await store.range(table, { after, limit }); rows.length > 0; ) {
    yield rows;
    if (rows.length < limit) return;
    rows = await store.range(table, { after: rows.at(-1)?.[0], limit });
  }
}
