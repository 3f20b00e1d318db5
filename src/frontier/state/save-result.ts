import type { CrawlRecord } from '../../../operators/types/record.js';
import { isGone, isWorthRetrying } from '../../http/failure-kind.js';
import { type Details, type Entry, idKey, type RecordRow, type Result } from './schema.js';
import { tally } from './totals.js';
import type { Transaction } from './transaction.js';

/** Makes a visit its URL's record, in place of any earlier one, which must have been loaded. */
export function file(tx: Transaction, entry: Entry, result: Result): void {
  const { state, store } = tx;
  const { record, dropped = false, fields } = result;
  const earlier = entry.id === undefined ? undefined : tx.records.get(idKey(entry.id));
  const failed = record.outcome === 'failed' || (record.outcome === 'http-error' && !isGone(record));
  const keepsEarlier = failed && earlier?.record.outcome === 'ok';
  const isRepeat = entry.gateway !== undefined && earlier !== undefined && (entry.round ?? 0) === state.round;

  entry.state = 'done';
  entry.round = state.round || undefined;
  entry.failed = keepsEarlier || isWorthRetrying(record) ? true : undefined;
  tx.urls.set(record.url, entry);
  if (isRepeat) return;

  const id = ++state.lastId;
  tx.saved.push(record);
  if (!dropped) tx.deliveries.push({ id, record: fields === undefined ? record : { ...record, ...fields } });
  if (keepsEarlier) {
    if (!dropped) tx.records.set(idKey(id), { record, hidden: 'refresh', by: store.cluster?.member });
    return;
  }
  if (earlier !== undefined) remove(tx, idKey(entry.id as number), earlier);
  entry.id = id;
  countRecord(tx, record, dropped, 1);
  write(tx, idKey(id), result);
}

function write(tx: Transaction, key: string, { record, dropped, headers, body, links }: Result): void {
  const { store, update } = tx;
  const details: Details = { headers, links };
  if (body !== undefined) update.writes.push({ table: 'bodies', key, value: body });
  if (details.headers || details.links) update.writes.push({ table: 'details', key, value: JSON.stringify(details) });
  if (!store.durable) return;
  const row: RecordRow = dropped
    ? { record: { ...record, title: undefined, data: undefined }, hidden: 'dropped' }
    : { record, hasBody: body === undefined ? undefined : true, by: store.cluster?.member };
  update.writes.push({ table: 'records', key, value: JSON.stringify(row) });
}

function remove(tx: Transaction, key: string, row: RecordRow): void {
  countRecord(tx, row.record, row.hidden === 'dropped', -1);
  tx.records.set(key, undefined);
  tx.update.writes.push({ table: 'details', key, value: undefined }, { table: 'bodies', key, value: undefined });
}

function countRecord(tx: Transaction, record: CrawlRecord, dropped: boolean, sign: 1 | -1): void {
  tally(tx.state.totals, record, dropped, sign);
  const host = tx.hosts.changeFor(record.url);
  if (record.outcome === 'ok') host.bytes += sign * (record.bytes ?? 0);
  else if (record.outcome !== 'redirect') host.failed += sign;
}
