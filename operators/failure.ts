import type { CrawlRecord, ErrorCode } from './types/record.js';
import type { Reading } from './types/visit.js';

export function failed(record: CrawlRecord, code: ErrorCode, message: string): CrawlRecord {
  return { ...record, outcome: 'failed', error: { code, message } };
}

/** Turns what was thrown while working on a page into that page's failure. */
export function failVisit<V extends Reading>(visit: V, thrown: unknown): V {
  const code = (thrown as { code?: unknown } | undefined)?.code === 'too-large' ? 'too-large' : 'stage-error';
  visit.record = failed(visit.record, code, thrown instanceof Error ? thrown.message : String(thrown));
  visit.thrown = thrown;
  visit.dropped = false;
  return visit;
}
