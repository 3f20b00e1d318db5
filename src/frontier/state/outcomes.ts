import type { Request } from '../../../operators/types/request.js';
import { clock } from '../../clock.js';
import { hostOf } from '../../url/parts.js';
import { admit, reconsider, skip } from './admit.js';
import { isBeingPassed } from './cookie-redirects.js';
import type { QueuedRequest } from './queue.js';
import type { Onward } from './redirects.js';
import { endChain, endFollowers, followRedirect } from './redirects.js';
import { file } from './save-result.js';
import { type Entry, entryKey, idKey, type Result, type SkipReason } from './schema.js';
import type { Transaction } from './transaction.js';

const COOKIE_WAIT_MS = 1000;

/** What became of a request that left the queue. */
export type Outcome = { request: QueuedRequest } & (
  | { kind: 'visited'; result: Result; unseen?: string[] | undefined; onward?: Onward | undefined }
  | { kind: 'sitemap'; pages: string[]; sitemaps: string[]; failed: boolean }
  | { kind: 'retry'; changes: Partial<QueuedRequest> }
  | { kind: 'skipped'; reason: SkipReason }
);

/** Writes a batch of outcomes into the books: their records, their new URLs and their "done" marks. */
export async function applyOutcomes(tx: Transaction, outcomes: readonly Outcome[]): Promise<void> {
  const known = outcomes.map(({ request }) => entryKey(request));
  const earlier: string[] = [];
  for (const outcome of outcomes) {
    if (outcome.kind === 'visited') for (const url of outcome.unseen ?? []) known.push(url);
    if (outcome.request.previous !== undefined) earlier.push(idKey(outcome.request.previous));
  }
  await Promise.all([tx.urls.load(known), tx.records.load(earlier)]);

  const offers: Request[] = [];
  for (const outcome of outcomes) {
    const { request } = outcome;
    const entry = tx.urls.get(entryKey(request)) as Entry;
    // Even from an outcome that is thrown away: this process remembers the links as seen.
    collectOffers(outcome, entry, offers);
    if (!isCurrent(tx, outcome, entry)) continue;

    tx.dequeue(entry, request);
    if (outcome.kind === 'retry') {
      tx.enqueue(entry, { ...request, ...outcome.changes });
      continue;
    }
    if (outcome.kind === 'visited') {
      if (outcome.onward && !request.awaitedCookie && (await isBeingPassed(tx, outcome.onward))) {
        tx.enqueue(entry, { ...request, awaitedCookie: true, notBefore: clock() + COOKIE_WAIT_MS });
        continue;
      }
      countVisit(tx, outcome.result, request, entry);
      if (outcome.onward !== undefined) {
        await followRedirect(tx, entry, outcome.result, outcome.onward);
        continue;
      }
    }
    if (request.hops !== undefined) await endChain(tx, request.hops);
    if (entry.followers !== undefined) await endFollowers(tx, entry);
    close(tx, outcome, entry);
  }
  await admit(tx, offers);
}

function collectOffers(outcome: Outcome, entry: Entry, offers: Request[]): void {
  const parent = outcome.request.url;
  if (outcome.kind === 'visited') {
    // If a shorter path turned up while the URL waited, links that were seen before are now closer too.
    const links = (entry.depth < outcome.request.depth ? outcome.result.links : undefined) ?? outcome.unseen;
    for (const url of links ?? []) offers.push({ url, depth: entry.depth + 1, parent });
  } else if (outcome.kind === 'sitemap') {
    for (const url of outcome.pages) offers.push({ url, depth: 0, parent });
    for (const url of outcome.sitemaps) offers.push({ url, depth: 0, parent, sitemap: true });
  }
}

/** False where another worker has taken over the request, or has meanwhile used up the page limit. */
function isCurrent(tx: Transaction, { kind, request }: Outcome, entry: Entry): boolean {
  if (entry.turn !== request.turn || !tx.update.owns(hostOf(request.url))) return false;
  return kind !== 'visited' || request.revisit === true || tx.state.totals.visited < tx.filter.maxPages;
}

function countVisit(tx: Transaction, { record }: Result, request: QueuedRequest, entry: Entry): void {
  record.depth = entry.depth;
  record.parent = entry.parent ?? null;
  entry.onward = undefined;
  if (request.revisit) return;
  tx.state.totals.visited++;
  tx.hosts.changeFor(request.url).pages++;
}

function close(tx: Transaction, outcome: Exclude<Outcome, { kind: 'retry' }>, entry: Entry): void {
  const key = entryKey(outcome.request);
  if (outcome.kind === 'visited') file(tx, entry, outcome.result);
  else if (outcome.kind === 'skipped' && entry.id === undefined) {
    skip(tx, key, entry, outcome.reason);
    if (entry.depth < outcome.request.depth) reconsider(tx, key, entry, {});
  } else {
    // A sitemap, or a saved page that may no longer be fetched and so keeps its record.
    entry.state = 'done';
    entry.round = tx.state.round;
    if (outcome.kind === 'sitemap') entry.failed = outcome.failed || undefined;
  }
}
