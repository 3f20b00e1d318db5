// Each distinct body is stored once, and lasts as long as any record refers to it.
import { type BodyRef, digestOf, parseEntryKey, type Result, type StoredBodies } from '../../rows/schema.js';
import type { Transaction } from './transaction.js';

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
  place: { key: string; digest: string },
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
    if (ref === undefined) continue;
    if (ref.digest !== undefined) {
      const row = await tx.digests.fetch(ref.digest);
      if (row === undefined) continue;
      tx.digests.set(ref.digest, --row.refs > 0 ? row : undefined);
      if (row.refs > 0) continue;
    }
    tx.update.writes.push({ table: 'bodies', key: ref.key, value: undefined });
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
