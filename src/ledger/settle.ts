import type { Job, Onward } from '../../operators/types/visit.js';
import { hostOf } from '../url/parts.js';
import { admit, type Offer, reconsider, skip } from './admit.js';
import { file } from './file.js';
import { isBeingPassed } from './gateways.js';
import type { Ledger } from './ledger.js';
import { endChain, endFollowers, followRedirect } from './redirects.js';
import { type Entry, entryKey, type Filing, idKey, type SkipReason } from './schema.js';

const COOKIE_WAIT_MS = 1000;

/** What became of a job that left the queue. */
export type Outcome = { job: Job } & (
  | { kind: 'visited'; filing: Filing; unseen?: string[] | undefined; onward?: Onward | undefined }
  | { kind: 'sitemap'; pages: string[]; sitemaps: string[]; failed: boolean }
  | { kind: 'retry'; changes: Pick<Job, 'tries' | 'refusals' | 'notBefore'> }
  | { kind: 'skipped'; reason: SkipReason }
);

/** Writes a batch of outcomes into the books: their records, their new URLs and their "done" marks. */
export async function settle(ledger: Ledger, outcomes: readonly Outcome[]): Promise<void> {
  const known = outcomes.map(({ job }) => entryKey(job));
  const earlier: string[] = [];
  for (const outcome of outcomes) {
    if (outcome.kind === 'visited') for (const url of outcome.unseen ?? []) known.push(url);
    if (outcome.job.previous !== undefined) earlier.push(idKey(outcome.job.previous));
  }
  await Promise.all([ledger.urls.load(known), ledger.records.load(earlier)]);

  const offers: Offer[] = [];
  for (const outcome of outcomes) {
    const { job } = outcome;
    const entry = ledger.urls.get(entryKey(job)) as Entry;
    // Even from an outcome that is thrown away: this process remembers the links as seen.
    collectOffers(outcome, entry, offers);
    if (!isCurrent(ledger, outcome, entry)) continue;

    ledger.dequeue(entry, job);
    if (outcome.kind === 'retry') {
      ledger.enqueue(entry, { ...job, ...outcome.changes });
      continue;
    }
    if (outcome.kind === 'visited') {
      if (outcome.onward && !job.awaitedCookie && (await isBeingPassed(ledger, outcome.onward))) {
        ledger.enqueue(entry, { ...job, awaitedCookie: true, notBefore: Date.now() + COOKIE_WAIT_MS });
        continue;
      }
      countVisit(ledger, outcome.filing, job, entry);
      if (outcome.onward !== undefined) {
        await followRedirect(ledger, entry, outcome.filing, outcome.onward);
        continue;
      }
    }
    if (job.hops !== undefined) await endChain(ledger, job.hops);
    if (entry.followers !== undefined) await endFollowers(ledger, entry);
    close(ledger, outcome, entry);
  }
  await admit(ledger, offers);
}

function collectOffers(outcome: Outcome, entry: Entry, offers: Offer[]): void {
  const parent = outcome.job.url;
  if (outcome.kind === 'visited') {
    // If a shorter path turned up while the URL waited, links that were seen before are now closer too.
    const links = (entry.depth < outcome.job.depth ? outcome.filing.links : undefined) ?? outcome.unseen;
    for (const url of links ?? []) offers.push({ url, depth: entry.depth + 1, parent });
  } else if (outcome.kind === 'sitemap') {
    for (const url of outcome.pages) offers.push({ url, depth: 0, parent });
    for (const url of outcome.sitemaps) offers.push({ url, depth: 0, parent, sitemap: true });
  }
}

/** False where another worker has taken over the job, or has meanwhile used up the page limit. */
function isCurrent(ledger: Ledger, { kind, job }: Outcome, entry: Entry): boolean {
  if (entry.turn !== job.turn || !ledger.update.owns(hostOf(job.url))) return false;
  return kind !== 'visited' || job.revisit === true || ledger.state.totals.visited < ledger.gate.maxPages;
}

function countVisit(ledger: Ledger, { record }: Filing, job: Job, entry: Entry): void {
  record.depth = entry.depth;
  record.parent = entry.parent ?? null;
  entry.onward = undefined;
  if (job.revisit) return;
  ledger.state.totals.visited++;
  ledger.hosts.changeFor(job.url).pages++;
}

function close(ledger: Ledger, outcome: Exclude<Outcome, { kind: 'retry' }>, entry: Entry): void {
  const key = entryKey(outcome.job);
  if (outcome.kind === 'visited') file(ledger, entry, outcome.filing);
  else if (outcome.kind === 'skipped' && entry.id === undefined) {
    skip(ledger, key, entry, outcome.reason);
    if (entry.depth < outcome.job.depth) reconsider(ledger, key, entry, {});
  } else {
    // A sitemap, or a saved page that may no longer be fetched and so keeps its record.
    entry.state = 'done';
    entry.round = ledger.state.round;
    if (outcome.kind === 'sitemap') entry.failed = outcome.failed || undefined;
  }
}
