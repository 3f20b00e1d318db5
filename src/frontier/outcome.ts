import type { CrawlRecord } from '../../operators/types/record.js';
import type { Closure } from './hosts/access.js';
import type { Outcome } from './state/outcomes.js';
import type { QueuedRequest } from './state/queue.js';

/** The failure of a request whose origin is closed, for which no request is made. */
export function closedOutcome(request: QueuedRequest, { error, tries }: Closure, dropped: boolean): Outcome {
  if (request.sitemap) return { kind: 'sitemap', request, pages: [], sitemaps: [], failed: true };
  const { url, parent, depth } = request;
  const fetchedAt = new Date().toISOString();
  const record: CrawlRecord = { url, parent, depth, outcome: 'failed', error, tries, fetchedAt, durationMs: 0 };
  return { kind: 'visited', request, result: { record, dropped } };
}
