// Work on URLs that are already known. It is done a bounded piece to an update, and its place is part of the commit.
import type { Request } from '../../../operators/types/request.js';
import { admit, reconsider } from './admit.js';
import { type Details, type Entry, idKey, type State } from './schema.js';
import type { Transaction } from './transaction.js';

const SHORTCUTS_AT_ONCE = 200;
const SWEPT_AT_ONCE = 4000;

export function needsMaintenance(state: State): boolean {
  return state.hasShortcuts || state.sweep !== undefined || isTimeToWiden(state);
}

/** A sweep reads every URL, so the one for a wider scope waits until there is nothing else to do. */
function isTimeToWiden(state: State): boolean {
  return state.widened && state.waitingHosts === state.leftHosts;
}

/** Call it before anything else in an update: it reads what earlier updates wrote. */
export async function maintain(tx: Transaction): Promise<void> {
  const { state } = tx;
  if (state.sweep === undefined && isTimeToWiden(state)) startRescan(state, { failed: false, robots: false });
  if (state.hasShortcuts) await followShortcuts(tx);
  if (state.sweep !== undefined) await sweep(tx, state.sweep);
}

export function startRescan(state: State, also: { failed: boolean; robots: boolean }): void {
  const { failed = false, robots = false } = state.sweep ?? {};
  state.sweep = { after: '', failed: failed || also.failed, robots: robots || also.robots };
  state.widened = false;
}

async function sweep(tx: Transaction, place: NonNullable<State['sweep']>): Promise<void> {
  const rows = await tx.update.range('urls', { after: place.after, limit: SWEPT_AT_ONCE });
  for (const [key, json] of rows) {
    tx.urls.learn(key, json);
    reconsider(tx, key, tx.urls.get(key) as Entry, place);
    place.after = key;
  }
  if (rows.length < SWEPT_AT_ONCE) tx.state.sweep = undefined;
}

/** Offers again, from their new depth, the stored links of URLs that turned up by a shorter path. */
async function followShortcuts(tx: Transaction): Promise<void> {
  const { update, state } = tx;
  const urls = (await update.range('shortcuts', { limit: SHORTCUTS_AT_ONCE })).map(([url]) => url);
  state.hasShortcuts = urls.length === SHORTCUTS_AT_ONCE;
  await tx.urls.load(urls);
  const entries = urls.map((url) => tx.urls.get(url) as Entry);
  const details = await update.get(
    'details',
    entries.map(({ id = 0 }) => idKey(id)),
  );
  const offers = urls.flatMap((parent, i): Request[] => {
    const { depth, onward, root } = entries[i] as Entry;
    update.writes.push({ table: 'shortcuts', key: parent, value: undefined });
    if (onward !== undefined) return [{ url: onward, depth, parent, root: root && 'redirect' }];
    const { links = [] }: Details = JSON.parse(details[i] ?? '{}');
    return links.map((url) => ({ url, depth: depth + 1, parent }));
  });
  await admit(tx, offers);
}
