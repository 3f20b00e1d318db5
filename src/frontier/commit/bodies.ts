// Each distinct body is stored once, and lasts as long as any record refers to it.
import {
  type BodyRef,
  digestOf,
  type Entry,
  idKey,
  parseEntryKey,
  type RecordRow,
  type Result,
  type StoredBodies,
} from '../../rows/schema.js';
import type { Transaction } from './transaction.js';

/** A row of `held`, after all others: the last key that the pass which corrects `duplicateOf` has reached. */
const CORRECTED_UP_TO = '~duplicates';
const CORRECTED_AT_ONCE = 1000;

/** Stores a result's bodies under `key`, unless equal ones are there. */
export async function storeBodies(tx: Transaction, result: Result, key: string): Promise<StoredBodies> {
  const { body, digest, source, stored, rewritesBody } = result;
  if (stored !== undefined) return stored;
  return {
    body: body && digest ? await store(tx, body, { key, digest }, rewritesBody) : undefined,
    source: source && (await store(tx, source, { key: `${key}s`, digest: digestOf(source) }, rewritesBody)),
  };
}

async function store(
  tx: Transaction,
  value: NonNullable<Result['body']>,
  place: BodyRef,
  rewrites: boolean | undefined,
): Promise<BodyRef | undefined> {
  const row = (await tx.digests.fetch(place.digest)) ?? { refs: 0 };
  if (value !== 'unchanged' && (row.ref === undefined || rewrites)) {
    const { key, digest } = row.ref ?? place;
    row.ref = { key, digest, isLarge: Buffer.isBuffer(value) ? undefined : true };
    tx.update.writes.push({ table: 'bodies', key, value });
  }
  if (row.ref !== undefined) row.refs++;
  tx.digests.set(place.digest, row);
  return row.ref;
}

export async function releaseBodies(tx: Transaction, { body, source }: StoredBodies): Promise<void> {
  for (const ref of [body, source]) {
    const row = ref && (await tx.digests.fetch(ref.digest));
    if (ref === undefined || row === undefined) continue;
    tx.digests.set(ref.digest, --row.refs > 0 ? row : undefined);
    if (row.refs === 0) tx.update.writes.push({ table: 'bodies', key: ref.key, value: undefined });
  }
}

/** Sets `duplicateOf` where another URL had this body first. Empty bodies say nothing of each other. */
export async function markDuplicate(
  tx: Transaction,
  key: string,
  { record, digest }: Pick<Result, 'record' | 'digest'>,
): Promise<void> {
  if (digest === undefined || record.outcome !== 'ok' || !record.bytes) return;
  const row = (await tx.digests.fetch(digest)) ?? { refs: 0 };
  if (row.first === undefined) tx.digests.set(digest, Object.assign(row, { first: key }));
  else if (row.first !== key) record.duplicateOf = parseEntryKey(row.first).url;
}

/** The entry `key` no longer has the body of `row`, so later pages must not be called its duplicates. */
export async function giveUpBody(tx: Transaction, key: string, { body }: RecordRow): Promise<void> {
  const row = body && (await tx.digests.fetch(body.digest));
  if (!body || row?.first !== key) return;
  tx.digests.set(body.digest, Object.assign(row, { first: undefined }));
  if (row.refs > 1) tx.held.set(CORRECTED_UP_TO, '');
}

/** Does a bounded piece of the pass that finds duplicates another original, where theirs has changed. */
export async function correctDuplicates(tx: Transaction): Promise<boolean> {
  const after = (await tx.held.fetch(CORRECTED_UP_TO)) as string | undefined;
  if (after === undefined) return false;
  const rows = await tx.update.range('urls', { after, limit: CORRECTED_AT_ONCE });
  const ids = rows.map(([key, json]) => [key, idKey((JSON.parse(json) as Entry).id ?? 0)] as const);
  await tx.records.load(ids.map(([, id]) => id));
  for (const [key, id] of ids) {
    const row = tx.records.get(id);
    const named = row?.record.duplicateOf;
    if (row?.body === undefined || named === undefined) continue;
    delete row.record.duplicateOf;
    await markDuplicate(tx, key, { record: row.record, digest: row.body.digest });
    if (row.record.duplicateOf !== named) tx.records.set(id, row);
    if (row.record.duplicateOf === undefined) tx.state.totals.duplicates = (tx.state.totals.duplicates ?? 1) - 1;
  }
  tx.held.set(CORRECTED_UP_TO, rows.length < CORRECTED_AT_ONCE ? undefined : rows.at(-1)?.[0]);
  return true;
}
