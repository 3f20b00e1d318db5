import type { CrawlRecord } from '../../operators/types/record.js';
import type { QueuedRequest } from '../frontier/state/queue.js';
import type { Answer, Reply } from '../http/types.js';

/** The record of one attempt. Its keys are in the order of the JSONL line, which begins with `url`. */
export function recordOf(request: QueuedRequest, reply: Reply, startedAt: number, durationMs: number): CrawlRecord {
  const { url, parent, depth } = request;
  const record: Record<string, unknown> = { url, parent, depth, outcome: outcomeOf(reply) };
  if (reply.status !== undefined) record.status = reply.status;
  if (reply.kind === 'failure') record.error = reply.error;
  else {
    const bytes = reply.body?.length ?? declaredBytes(reply);
    if (reply.mediaType !== undefined) record.contentType = reply.mediaType;
    if (bytes !== undefined) record.bytes = bytes;
    if (reply.location !== undefined) record.location = reply.location;
  }
  record.tries = (request.tries ?? 0) + 1;
  record.fetchedAt = isoTime(startedAt);
  record.durationMs = Math.round(durationMs);
  return record as unknown as CrawlRecord;
}

const latest = { second: 0, prefix: '' };

/** `toISOString`, which is slow enough to show, called once a second. */
function isoTime(time: number): string {
  const second = Math.floor(time / 1000);
  if (second !== latest.second) Object.assign(latest, { second, prefix: new Date(time).toISOString().slice(0, -4) });
  return `${latest.prefix}${String(1000 + (time % 1000)).slice(1)}Z`;
}

function outcomeOf(reply: Reply): CrawlRecord['outcome'] {
  if (reply.kind === 'failure') return 'failed';
  if (reply.location !== undefined) return 'redirect';
  return isSuccess(reply.status) ? 'ok' : 'http-error';
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

function declaredBytes({ headers }: Answer): number | undefined {
  const length = Number.parseInt(headers['content-length'] ?? '', 10);
  return headers['content-encoding'] === undefined && Number.isSafeInteger(length) ? length : undefined;
}
