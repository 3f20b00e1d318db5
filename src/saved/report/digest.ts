import type { CrawlRecord } from '../../../operators/types/record.js';
import { count } from '../../frontier/state/totals.js';
import { Timeline } from './timeline.js';
import { Top } from './top.js';

const RANKED = 10;
/** Of each kind, so that a flood of 404s hides no rarer failure. */
const FAILURES_OF_A_KIND = 500;
const FAILURES_LISTED = 2000;
const DEEPEST_SHOWN = 30;

/** What a report shows of a crawl's records, in bounded memory. */
export interface Digest {
  roots: string[];
  /** Visits by depth. The last takes all that are deeper. */
  depths: number[];
  timeline: Timeline;
  slowest: CrawlRecord[];
  largest: CrawlRecord[];
  failures: CrawlRecord[];
}

export async function digest(batches: AsyncIterable<CrawlRecord[]>): Promise<Digest> {
  const slowest = new Top<CrawlRecord>(RANKED, (record) => record.durationMs);
  const largest = new Top<CrawlRecord>(RANKED, (record) => record.bytes ?? 0);
  const kinds: Record<string, number> = {};
  const result: Digest = {
    roots: [],
    depths: [],
    timeline: new Timeline(),
    slowest: slowest.items,
    largest: largest.items,
    failures: [],
  };
  for await (const records of batches) {
    for (const record of records) {
      const depth = Math.min(record.depth, DEEPEST_SHOWN);
      while (result.depths.length <= depth) result.depths.push(0);
      (result.depths[depth] as number)++;
      result.timeline.add(Date.parse(record.fetchedAt));
      if (record.parent === null && result.roots.length < 3) result.roots.push(record.url);
      if (record.outcome === 'ok') {
        slowest.add(record);
        largest.add(record);
      } else if (record.outcome !== 'redirect') {
        const kind = failureKind(record);
        count(kinds, kind, 1);
        const limit = result.failures.length < FAILURES_LISTED ? FAILURES_OF_A_KIND : RANKED;
        if ((kinds[kind] as number) <= limit) result.failures.push(record);
      }
    }
  }
  return result;
}

export function failureKind(record: CrawlRecord): string {
  return record.outcome === 'failed' ? record.error.code : String(record.status);
}
