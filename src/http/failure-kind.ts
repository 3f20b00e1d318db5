import type { CrawlRecord } from '../../operators/types/record.js';
import type { Reply } from './types.js';

/**
 * What a reply says about its host.
 * - `limited`: the host says to come back later.
 * - `passing`: a failure that another try may mend.
 * - `barred`: a refusal that no further try will mend, unless the whole host is behind it.
 */
export type FailureKind = 'rate-limited' | 'transient' | 'permanent';

export function failureKind(reply: Reply): FailureKind | undefined {
  if (reply.kind === 'failure') {
    const { code } = reply.error;
    if (code === 'dns' || code === 'connection' || code === 'timeout' || code === 'truncated') return 'transient';
    return code === 'tls' || code === 'protocol' ? 'permanent' : undefined;
  }
  const { status } = reply;
  if (status === 429 || (status === 503 && reply.headers['retry-after'] !== undefined)) return 'rate-limited';
  if (status === 403) return 'permanent';
  return isTransientStatus(status) ? 'transient' : undefined;
}

/** Whether the request never reached a server, as far as we can tell. */
export function isUnheard(reply: Reply): boolean {
  return reply.kind === 'failure' && reply.status === undefined && failureKind(reply) === 'transient';
}

export function describe(reply: Reply): string {
  return reply.kind === 'failure' ? reply.error.message : `HTTP ${reply.status}`;
}

/** Retry-After in either of its forms. A date is read against the server's own clock. */
export function retryAfterMs(reply: Reply, now: number): number {
  if (reply.kind === 'failure') return 0;
  const { 'retry-after': value = '', date = '' } = reply.headers;
  const seconds = /^\s*(\d+(?:\.\d+)?)\s*(?:,|$)/.exec(value)?.[1];
  if (seconds !== undefined) return Number(seconds) * 1000;
  return Math.max(0, parseHttpDate(value) - (parseHttpDate(date) || now)) || 0;
}

/** HTTP's dates are all in GMT, also the old form that does not say so. */
function parseHttpDate(text: string): number {
  return /\d:\d\d/.test(text) ? Date.parse(/\d:\d\d \d{4}\s*$/.test(text) ? `${text} GMT` : text) : Number.NaN;
}

function isTransientStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status < 600);
}

export function isWorthRetrying(record: CrawlRecord): boolean {
  return record.outcome === 'failed' || isTransientStatus(record.status);
}

export function isGone(record: CrawlRecord): boolean {
  return record.status === 404 || record.status === 410;
}
