import type { Hop, Request } from '../../../operators/types/request.js';
import { originOf } from '../../url/parts.js';
import { type Entry, entryKey, parseEntryKey, type SkipReason } from './schema.js';
import { count } from './totals.js';
import type { Transaction } from './transaction.js';

/** The one way into the frontier. */
export async function admit(tx: Transaction, offers: readonly Request[]): Promise<void> {
  const all = tx.filter.takesSitemaps ? offers.concat(offers.filter((o) => o.root).map(sitemapsOf)) : offers;
  await tx.urls.load(all.map(entryKey));
  for (const offer of all) admitOne(tx, offer);
}

/** An origin's robots.txt stands for its sitemaps, since it is what names them. */
function sitemapsOf({ url }: Request): Request {
  return { url: `${originOf(url)}/robots.txt`, depth: 0, parent: null, sitemap: true };
}

function admitOne(tx: Transaction, offer: Request): void {
  const { url, depth, parent, root } = offer;
  if (root && tx.filter.scope.widen(url) && tx.state.totals.skipped.scope) tx.state.widened = true;

  const key = entryKey(offer);
  const entry = tx.urls.get(key);
  if (entry === undefined) {
    screen(tx, key, { state: 'skipped', depth, parent, root }, offer.hops);
    return;
  }
  const isNewRoot = root !== undefined && entry.root !== root && entry.root !== 'typed';
  if (depth >= entry.depth && !isNewRoot) return;

  Object.assign(entry, { depth, parent, root: isNewRoot ? root : entry.root });
  tx.urls.set(key, entry);
  const wasVisited = entry.state === 'done' || entry.state === 'redirecting';
  if (wasVisited && (tx.filter.limitsDepth || entry.onward !== undefined)) {
    tx.update.writes.push({ table: 'shortcuts', key, value: '' });
    tx.state.hasShortcuts = true;
  }
  reconsider(tx, key, entry, {}, offer.hops);
}

/** Queues a known URL if the options now call for it; on request, also one that failed or that robots.txt barred. */
export function reconsider(
  tx: Transaction,
  key: string,
  entry: Entry,
  also: { failed?: boolean; robots?: boolean },
  hops?: Hop[],
): void {
  if (entry.state === 'skipped' && (entry.reason !== 'robots' || also.robots)) screen(tx, key, entry, hops);
  else if (entry.state === 'done' && ((also.failed && entry.failed) || isDueForRefresh(tx, entry))) {
    enqueue(tx, key, entry, hops);
  }
}

function isDueForRefresh({ state: { refresh, round } }: Transaction, entry: Entry): boolean {
  if (refresh === undefined || entry.gateway !== undefined) return false;
  return (entry.round ?? 0) < round && entry.depth <= (refresh.depth ?? entry.depth);
}

function screen(tx: Transaction, key: string, entry: Entry, hops: Hop[] | undefined): void {
  const reason = tx.filter.refusal(parseEntryKey(key), entry);
  if (reason !== undefined && reason === entry.reason) return;
  if (entry.reason !== undefined) count(tx.state.totals.skipped, entry.reason, -1);
  if (reason === undefined) enqueue(tx, key, entry, hops);
  else skip(tx, key, entry, reason);
}

export function skip(tx: Transaction, key: string, entry: Entry, reason: SkipReason): void {
  entry.state = 'skipped';
  entry.reason = reason;
  tx.urls.set(key, entry);
  count(tx.state.totals.skipped, reason, 1);
  tx.skipped.push({ url: key, entry });
}

export function enqueue(tx: Transaction, key: string, entry: Entry, hops: Hop[] | undefined): void {
  const { url, sitemap } = parseEntryKey(key);
  const { depth, parent = null, id: previous } = entry;
  const revisit = entry.state === 'skipped' ? undefined : true;
  entry.parent = undefined;
  tx.enqueue(entry, { url, depth, parent, sitemap, hops, revisit, previous });
}
