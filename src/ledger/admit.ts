import type { Hop } from '../../operators/types/visit.js';
import { originOf } from '../url/parts.js';
import type { Ledger } from './ledger.js';
import { type Entry, entryKey, parseEntryKey, type RootKind, type SkipReason } from './schema.js';
import { count } from './totals.js';

/** A URL that has turned up: as a root, a link, a redirect's target or a line of a sitemap. */
export interface Offer {
  url: string;
  depth: number;
  parent: string | null;
  root?: RootKind | undefined;
  hops?: Hop[] | undefined;
  sitemap?: true | undefined;
}

/** The one way into the frontier. */
export async function admit(ledger: Ledger, offers: readonly Offer[]): Promise<void> {
  const all = ledger.gate.takesSitemaps ? offers.concat(offers.filter((o) => o.root).map(sitemapsOf)) : offers;
  await ledger.urls.load(all.map(entryKey));
  for (const offer of all) admitOne(ledger, offer);
}

/** An origin's robots.txt stands for its sitemaps, since it is what names them. */
function sitemapsOf({ url }: Offer): Offer {
  return { url: `${originOf(url)}/robots.txt`, depth: 0, parent: null, sitemap: true };
}

function admitOne(ledger: Ledger, offer: Offer): void {
  const { url, depth, parent, root } = offer;
  if (root && ledger.gate.scope.widen(url) && ledger.state.totals.skipped.scope) ledger.state.widened = true;

  const key = entryKey(offer);
  const entry = ledger.urls.get(key);
  if (entry === undefined) {
    screen(ledger, key, { state: 'skipped', depth, parent, root }, offer.hops);
    return;
  }
  const isNewRoot = root !== undefined && entry.root !== root && entry.root !== 'typed';
  if (depth >= entry.depth && !isNewRoot) return;

  Object.assign(entry, { depth, parent, root: isNewRoot ? root : entry.root });
  ledger.urls.set(key, entry);
  const wasVisited = entry.state === 'done' || entry.state === 'redirecting';
  if (wasVisited && (ledger.gate.limitsDepth || entry.onward !== undefined)) {
    ledger.update.writes.push({ table: 'shortcuts', key, value: '' });
    ledger.state.hasShortcuts = true;
  }
  reconsider(ledger, key, entry, {}, offer.hops);
}

/** Queues a known URL if the options now call for it; on request, also one that failed or that robots.txt barred. */
export function reconsider(
  ledger: Ledger,
  key: string,
  entry: Entry,
  also: { failed?: boolean; robots?: boolean },
  hops?: Hop[],
): void {
  if (entry.state === 'skipped' && (entry.reason !== 'robots' || also.robots)) screen(ledger, key, entry, hops);
  else if (entry.state === 'done' && ((also.failed && entry.failed) || isDueForRefresh(ledger, entry))) {
    enqueue(ledger, key, entry, hops);
  }
}

function isDueForRefresh({ state: { refresh, round } }: Ledger, entry: Entry): boolean {
  if (refresh === undefined || entry.gateway !== undefined) return false;
  return (entry.round ?? 0) < round && entry.depth <= (refresh.depth ?? entry.depth);
}

function screen(ledger: Ledger, key: string, entry: Entry, hops: Hop[] | undefined): void {
  const reason = ledger.gate.refusal(parseEntryKey(key), entry);
  if (reason !== undefined && reason === entry.reason) return;
  if (entry.reason !== undefined) count(ledger.state.totals.skipped, entry.reason, -1);
  if (reason === undefined) enqueue(ledger, key, entry, hops);
  else skip(ledger, key, entry, reason);
}

export function skip(ledger: Ledger, key: string, entry: Entry, reason: SkipReason): void {
  entry.state = 'skipped';
  entry.reason = reason;
  ledger.urls.set(key, entry);
  count(ledger.state.totals.skipped, reason, 1);
  ledger.skipped.push({ url: key, entry });
}

export function enqueue(ledger: Ledger, key: string, entry: Entry, hops: Hop[] | undefined): void {
  const { url, sitemap } = parseEntryKey(key);
  const { depth, parent = null, id: previous } = entry;
  const revisit = entry.state === 'skipped' ? undefined : true;
  entry.parent = undefined;
  ledger.enqueue(entry, { url, depth, parent, sitemap, hops, revisit, previous });
}
