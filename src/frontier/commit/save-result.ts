// Makes a visit its URL's record. A version that differs from its successor stays in the store as history.
import type { CrawlRecord } from '../../../operators/types/record.js';
import { isGone, isWorthRetrying } from '../../http/failure-kind.js';
import { type Details, type Entry, idKey, type RecordRow, type Result } from '../../rows/schema.js';
import { tally } from '../../rows/totals.js';
import { giveUpBody, markDuplicate, releaseBodies, storeBodies } from './bodies.js';
import type { Transaction } from './transaction.js';

export async function saveResult(tx: Transaction, key: string, entry: Entry, result: Result): Promise<void> {
  const { record, dropped = false } = result;
  const earlier = await currentRow(tx, entry);
  const isRepeat = entry.gateway !== undefined && earlier !== undefined && (entry.round ?? 0) === tx.state.round;
  markDone(tx, key, entry);
  entry.failed = isWorthRetrying(record) || undefined;
  if (isRepeat) return;
  // A page whose stage threw has a body worth keeping, until a later fetch brings another.
  const isWorse = earlier?.record.outcome === 'ok' || (earlier?.hasBody && result.digest === undefined);
  // A page may still need its asset, whatever the server says of that now.
  const losesAsset = record.asset && earlier?.hasBody && record.outcome !== 'redirect' && result.digest === undefined;
  if ((isFailure(record) && isWorse) || losesAsset) {
    record.change = undefined;
    entry.failed = true;
    return saveBeside(tx, entry, result);
  }

  const id = ++tx.state.lastId;
  if (!dropped) await markDuplicate(tx, key, result);
  const row = await toRow(tx, idKey(id), result);
  if (earlier !== undefined) countRecord(tx, earlier, -1);
  countRecord(tx, row, 1);
  // A lost page's record has been delivered already, so the page goes back under it.
  if (earlier !== undefined && entry.isLost && row.hasBody && !record.change) await releaseBodies(tx, earlier);
  else {
    // That a kept page has gone, or no longer has the keyword, is news although its successor is not kept.
    const isNews =
      dropped && earlier?.record.outcome === 'ok' && !earlier.hidden && (record.change ?? 'unchanged') !== 'unchanged';
    deliver(tx, id, isNews ? { ...result, dropped: false } : result);
    if (earlier !== undefined) await retire(tx, key, entry, earlier, result.change, row);
    entry.id = id;
  }
  entry.isLost = undefined;
  write(tx, idKey(entry.id as number), row, result);
}

/** Delivers the record of a fetch that is to replace nothing. The store keeps only the latest of those. */
export async function saveBeside(tx: Transaction, entry: Entry, result: Result): Promise<void> {
  const id = ++tx.state.lastId;
  deliver(tx, id, result);
  const { changes, refresh } = tx.state;
  if (changes && refresh) changes.failed = (changes.failed ?? 0) + 1;
  await releaseBodies(tx, result.stored ?? {});
  if (entry.failedId !== undefined) tx.records.set(idKey(entry.failedId), undefined);
  entry.failedId = result.dropped ? undefined : id;
  if (result.dropped) return;
  tx.records.set(idKey(id), { record: result.record, hidden: 'refresh', by: tx.store.cluster?.member });
}

/** Takes a URL that has had one visit out of the crawl, as if it had never been met. */
export async function forget(tx: Transaction, key: string, entry: Entry): Promise<void> {
  const row = await currentRow(tx, entry);
  const { totals, changes } = tx.state;
  if (row !== undefined) {
    countRecord(tx, row, -1);
    await giveUpBody(tx, key, row);
    await remove(tx, entry.id as number);
    if (changes && row.record.change === 'new') changes.new--;
  }
  totals.visited--;
  tx.hosts.changeFor(key).pages--;
  tx.urls.set(key, undefined);
}

export function markDone(tx: Transaction, key: string, entry: Entry): void {
  entry.state = 'done';
  entry.round = tx.state.round || undefined;
  tx.urls.set(key, entry);
}

export function currentRow(tx: Transaction, { id }: Entry): Promise<RecordRow | undefined> | undefined {
  return id === undefined ? undefined : tx.records.fetch(idKey(id));
}

/** Whether a record says nothing of what is at its URL. A 404 or 410 does. */
export function isFailure(record: CrawlRecord): boolean {
  return record.outcome === 'failed' || (record.outcome === 'http-error' && !isGone(record));
}

function deliver(tx: Transaction, id: number, { record, dropped, fields }: Result): void {
  const { changes } = tx.state;
  tx.saved.push(record);
  if (dropped) return;
  tx.deliveries.push({ id, record: fields === undefined ? record : { ...record, ...fields } });
  if (changes && record.change && record.change !== 'unchanged') changes[record.change]++;
}

async function toRow(tx: Transaction, key: string, result: Result): Promise<RecordRow> {
  const { record, dropped, byStages } = result;
  if (dropped) {
    return { record: { ...record, title: undefined, data: undefined, items: undefined }, hidden: 'dropped' };
  }
  const { body, source } = await storeBodies(tx, result, key);
  return { record, hasBody: body && true, body, source, byStages, by: tx.store.cluster?.member };
}

function write(tx: Transaction, key: string, row: RecordRow, { headers, sourceHeaders, context, links }: Result): void {
  const details: Details = { headers, sourceHeaders, context, links };
  if (headers || links) tx.update.writes.push({ table: 'details', key, value: JSON.stringify(details) });
  if (tx.store.durable || tx.settings.keepsPages) tx.records.set(key, row);
}

/** Keeps the earlier record as history, unless its successor has all that it had. */
async function retire(
  tx: Transaction,
  key: string,
  entry: Entry,
  earlier: RecordRow,
  change: Result['change'],
  successor: RecordRow,
): Promise<void> {
  const id = entry.id as number;
  const isSameBody = earlier.body !== undefined && earlier.body.digest === successor.body?.digest;
  const isVersion = earlier.record.outcome === 'ok' ? change !== 'unchanged' : earlier.hasBody && !isSameBody;
  const versions = entry.versions ?? [];
  if (!isSameBody) await giveUpBody(tx, key, earlier);
  if (!earlier.hidden && (isVersion || (earlier.hasBody && !successor.hasBody))) {
    // The original that it names may change, and no pass corrects the history.
    const { duplicateOf, ...record } = earlier.record;
    tx.records.set(idKey(id), { ...earlier, record, hidden: 'history' });
    versions.push(id);
  } else await remove(tx, id);

  // A 404 or a redirect is no version of a page, so it never pushes the last one out.
  const room = tx.settings.keep - (successor.record.outcome === 'ok' && !successor.hidden ? 1 : 0);
  for (const old of versions.splice(0, Math.max(0, versions.length - room))) await remove(tx, old);
  entry.versions = versions.length > 0 ? versions : undefined;
}

async function remove(tx: Transaction, id: number): Promise<void> {
  const key = idKey(id);
  const row = await tx.records.fetch(key);
  if (row === undefined) return;
  await releaseBodies(tx, row);
  tx.records.set(key, undefined);
  tx.update.writes.push({ table: 'details', key, value: undefined });
  if (row.hasBody && row.body === undefined) tx.update.writes.push({ table: 'bodies', key, value: undefined });
}

function countRecord(tx: Transaction, { record, hidden }: RecordRow, sign: 1 | -1): void {
  tally(tx.state.totals, record, hidden === 'dropped', sign);
  const host = tx.hosts.changeFor(record.url);
  if (record.outcome === 'ok') host.bytes += sign * (record.bytes ?? 0);
  else if (record.outcome !== 'redirect') host.failed += sign;
}
