import type { Change, CrawlRecord, ResponseHeaders } from '../../operators/types/record.js';
import type { StoredPage } from '../frontier/state/stored-page.js';
import { HtmlContent } from '../html/content.js';
import { isGone } from '../http/failure-kind.js';
import type { Answer, Reply } from '../http/types.js';

/** Asks for a page only if it has changed, where the saved copy could stand in for it. */
export function conditionsFor(earlier: StoredPage | undefined, wantsBody: boolean): Record<string, string> | undefined {
  if (earlier?.record.outcome !== 'ok' || (wantsBody && earlier.body === undefined)) return undefined;
  const { etag, 'last-modified': modified } = earlier.headers ?? {};
  if (etag === undefined && modified === undefined) return undefined;
  return { ...(etag && { 'if-none-match': etag }), ...(modified && { 'if-modified-since': modified }) };
}

/** What a 304 stands for: the saved answer, with the validators that came now. */
export function revive({ record, headers, body }: StoredPage, notModified: Answer): Answer {
  const renewed: ResponseHeaders = { ...headers };
  for (const name of ['etag', 'last-modified', 'date', 'expires', 'cache-control']) {
    const value = notModified.headers[name];
    if (value !== undefined) renewed[name] = value;
  }
  return { ...notModified, status: record.status as number, mediaType: record.contentType, headers: renewed, body };
}

/** Undefined where the fetch failed, and so says nothing of the page. */
export function changeOf(
  earlier: StoredPage | undefined,
  record: CrawlRecord,
  reply: Reply,
  page: HtmlContent | undefined,
): Change | undefined {
  if (earlier === undefined) return 'new';
  const before = earlier.record;
  if (reply.kind === 'failure' || record.outcome === 'failed') return undefined;
  if (record.outcome === 'http-error') {
    if (before.outcome === 'http-error' && before.status === record.status) return 'unchanged';
    return isGone(record) ? 'gone' : undefined;
  }
  if (before.outcome === 'failed' || before.outcome === 'http-error') return 'new';
  if (record.outcome === 'redirect') {
    return before.outcome === 'redirect' && before.location === record.location ? 'unchanged' : 'changed';
  }
  return before.outcome === 'ok' && isSame(earlier, record, reply, page) ? 'unchanged' : 'changed';
}

function isSame(earlier: StoredPage, record: CrawlRecord, reply: Answer, page: HtmlContent | undefined): boolean {
  const { body, headers = {} } = earlier;
  if (body === undefined || reply.body === undefined) {
    const validator = headers.etag === undefined ? 'last-modified' : 'etag';
    return earlier.record.bytes === record.bytes && headers[validator] === reply.headers[validator];
  }
  if (body.equals(reply.body)) return true;
  if (page === undefined || earlier.record.charset === undefined) return false;
  // By the text, so that a new nonce or token in the markup is no change.
  const before = new HtmlContent({ url: record.url, body, headers, contentSelector: page.contentSelector });
  return words(before) === words(page);
}

function words({ text }: HtmlContent): string {
  return text.replace(/\s+/g, ' ');
}
