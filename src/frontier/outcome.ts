import type { CrawlRecord } from '../../operators/types/record.js';
import type { Job, Visit } from '../../operators/types/visit.js';
import type { Outcome } from '../ledger/settle.js';
import type { Closure } from './host-access.js';

/** What the store is to keep of a visit that is final. */
export function outcomeOf(job: Job, visit: Visit): Outcome {
  const { record, dropped, fields, saved, links, unseen, onward } = visit;
  if (record === undefined) {
    return { kind: 'sitemap', job, pages: links ?? [], sitemaps: visit.sitemaps ?? [], failed: links === undefined };
  }
  const filing = { record, dropped, fields, headers: saved?.headers, body: saved?.body, links };
  return { kind: 'visited', job, filing, unseen, onward };
}

/** The failure of a job whose origin is closed, for which no request is made. */
export function closedOutcome(job: Job, { error, tries }: Closure, dropped: boolean): Outcome {
  if (job.sitemap) return { kind: 'sitemap', job, pages: [], sitemaps: [], failed: true };
  const { url, parent, depth } = job;
  const fetchedAt = new Date().toISOString();
  const record: CrawlRecord = { url, parent, depth, outcome: 'failed', error, tries, fetchedAt, durationMs: 0 };
  return { kind: 'visited', job, filing: { record, dropped } };
}
