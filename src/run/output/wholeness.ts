// Decides whether a run's result may replace an earlier file.
import type { CrawlRecord } from '../../../operators/types/record.js';
import { isWorthRetrying } from '../../http/failure-kind.js';
import type { Summary } from '../../options/summary.js';
import { fetchedAny } from '../../rows/totals.js';

/** A result that is smaller than this share of the earlier file has lost more than a site's usual changes explain. */
const LEAST_SHARE = 0.75;

/** Whether the run went as far as the user asked. A limit that the user set counts as its end. */
export function isWhole({ ending, totals, unreachable, outage, stageProblem }: Summary): boolean {
  if (ending === 'signal' || ending === 'closed') return false;
  return fetchedAny(totals) && unreachable.length === 0 && (outage ?? stageProblem) === undefined;
}

/** The pages of a sitemap are at depth 0 too, and one that is merely gone does not count. */
export function isFailedRoot(record: CrawlRecord): boolean {
  if (record.depth > 0 || record.asset) return false;
  return isWorthRetrying(record) || (record.outcome === 'http-error' && record.parent === null);
}

/**
 * Whether failures seem to have cost a whole run many of its pages. Failures alone are no evidence, since a long list
 * of roots always has some. `share` is the result's size over the earlier file's.
 */
export function lostPages({ ending, totals }: Summary, hasFailedRoot: boolean, share: number): boolean {
  const mostlyFailed = totals.failed + totals.httpErrors > totals.html.count + totals.other.count;
  return ending === 'done' && share < LEAST_SHARE && (hasFailedRoot || mostlyFailed);
}
