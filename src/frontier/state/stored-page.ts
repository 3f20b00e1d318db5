import type { CrawlRecord, ResponseHeaders } from '../../../operators/types/record.js';
import type { StoreReader } from '../../store/store.js';
import { type Details, idKey, type RecordRow } from './schema.js';

export interface StoredPage {
  record: CrawlRecord;
  headers: ResponseHeaders | undefined;
  body: Buffer | undefined;
}

/** Undefined for a page that a stage dropped. */
export async function readStoredPage(store: StoreReader, id: number): Promise<StoredPage | undefined> {
  const key = idKey(id);
  const [json] = await store.get('records', [key]);
  const row: RecordRow | undefined = json === undefined ? undefined : JSON.parse(json);
  return row === undefined || row.hidden ? undefined : completeRow(store, key, row, true);
}

export async function completeRow(
  store: StoreReader,
  key: string,
  { record, hasBody }: RecordRow,
  withBody: boolean,
): Promise<StoredPage> {
  const [[json], body] = await Promise.all([
    store.get('details', [key]),
    hasBody && withBody ? store.body(key) : undefined,
  ]);
  const { headers }: Details = JSON.parse(json ?? '{}');
  return { record, headers, body };
}
