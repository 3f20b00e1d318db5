import type { CrawlRecord } from '../../operators/types/record.js';
import { isGone, isWorthRetrying } from '../frontier/trouble.js';
import type { Ledger } from './ledger.js';
import { type Details, type Entry, type Filing, idKey, type RecordRow } from './schema.js';
import { tally } from './totals.js';

/** Makes a visit its URL's record, in place of any earlier one, which must have been loaded. */
export function file(ledger: Ledger, entry: Entry, filing: Filing): void {
  const { state, store } = ledger;
  const { record, dropped = false, fields } = filing;
  const earlier = entry.id === undefined ? undefined : ledger.records.get(idKey(entry.id));
  const failed = record.outcome === 'failed' || (record.outcome === 'http-error' && !isGone(record));
  const keepsEarlier = failed && earlier?.record.outcome === 'ok';
  const isRepeat = entry.gateway !== undefined && earlier !== undefined && (entry.round ?? 0) === state.round;

  entry.state = 'done';
  entry.round = state.round || undefined;
  entry.failed = keepsEarlier || isWorthRetrying(record) ? true : undefined;
  ledger.urls.set(record.url, entry);
  if (isRepeat) return;

  const id = ++state.lastId;
  ledger.filed.push(record);
  if (!dropped) ledger.deliveries.push({ id, record: fields === undefined ? record : { ...record, ...fields } });
  if (keepsEarlier) {
    if (!dropped) ledger.records.set(idKey(id), { record, hidden: 'refresh', by: store.crew?.member });
    return;
  }
  if (earlier !== undefined) remove(ledger, idKey(entry.id as number), earlier);
  entry.id = id;
  countRecord(ledger, record, dropped, 1);
  write(ledger, idKey(id), filing);
}

function write(ledger: Ledger, key: string, { record, dropped, headers, body, links }: Filing): void {
  const { store, update } = ledger;
  const details: Details = { headers, links };
  if (body !== undefined) update.writes.push({ table: 'bodies', key, value: body });
  if (details.headers || details.links) update.writes.push({ table: 'details', key, value: JSON.stringify(details) });
  if (!store.durable) return;
  const row: RecordRow = dropped
    ? { record: { ...record, title: undefined, data: undefined }, hidden: 'dropped' }
    : { record, hasBody: body === undefined ? undefined : true, by: store.crew?.member };
  update.writes.push({ table: 'records', key, value: JSON.stringify(row) });
}

function remove(ledger: Ledger, key: string, row: RecordRow): void {
  countRecord(ledger, row.record, row.hidden === 'dropped', -1);
  ledger.records.set(key, undefined);
  ledger.update.writes.push({ table: 'details', key, value: undefined }, { table: 'bodies', key, value: undefined });
}

function countRecord(ledger: Ledger, record: CrawlRecord, dropped: boolean, sign: 1 | -1): void {
  tally(ledger.state.totals, record, dropped, sign);
  const host = ledger.hosts.changeFor(record.url);
  if (record.outcome === 'ok') host.bytes += sign * (record.bytes ?? 0);
  else if (record.outcome !== 'redirect') host.failed += sign;
}
