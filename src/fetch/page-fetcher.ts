// Turns a queued request into a record and, for HTML or an accepted type, a page.

import { failed, failVisit } from '../../operators/failure.js';
import { type ContentSource, HtmlContent } from '../html/content.js';
import { isHtml } from '../html/media-type.js';
import { syntaxOf } from '../html/references/source-file.js';
import { describe, failureKind } from '../http/failure-kind.js';
import type { Answer, HttpRequest, Reply } from '../http/types.js';
import type { Settings } from '../options/settings.js';
import { conditionsFor, savedAnswer } from '../refresh/conditional.js';
import { renderPage } from '../render/render-answer.js';
import type { QueuedRequest } from '../rows/queue.js';
import { isSuccess, recordOf } from '../rows/record.js';
import { readStoredPage, type StoredPage } from '../rows/stored-page.js';
import type { Fetched, PageLease } from './lease.js';
import { CrawledPage } from './page.js';
import { nextHop } from './redirect.js';
import { refererFor } from './referrer.js';
import { type FetcherParts, send, sendSubrequest } from './send.js';
import { fetchThrough } from './subrequest.js';

/** Feeds are served under their own types, and as often under plain XML or JSON. */
const FEED_TYPE = /^(?:application|text)\/(?:(?:x-)?(?:rss|atom|rdf|feed)\+)?(?:xml|json)$/;

const INTERRUPTED: Reply = {
  kind: 'failure',
  error: { code: 'interrupted', message: 'an earlier run may have sent it, and ended before its answer was saved' },
  status: undefined,
  resent: false,
};

type WithBody = Answer & { body: Buffer };

export async function fetchPage(parts: FetcherParts, lease: PageLease): Promise<Fetched> {
  const { client, store, renderer } = parts;
  const { slot, request } = lease;
  const { url } = request;
  const earlier = request.previous === undefined ? undefined : await readStoredPage(store, request.previous);
  const http = httpRequestFor(parts, request, earlier);
  const cookies = client.cookieState(url);
  const startedAt = Date.now();
  const began = performance.now();
  const mayHaveBeenSent = !slot.isRepeatable && (await slot.markSent());
  const reply = mayHaveBeenSent ? INTERRUPTED : await send(parts, slot, http);
  slot.replied(reply);
  let durationMs = performance.now() - began;

  const isNotModified = earlier && http.headers && !request.method && reply.kind === 'answer' && reply.status === 304;
  let answer = isNotModified ? savedAnswer(earlier, reply) : reply;
  if (failureKind(reply) === 'challenge') {
    answer = {
      kind: 'failure',
      error: { code: 'challenge', message: describe(reply) },
      status: reply.status,
      resent: reply.resent,
    };
  }
  if (hasBody(answer)) await afterNextRequests();
  const source = renderer && hasBody(answer) && isHtml(answer.mediaType) ? answer : undefined;
  const network = {
    client,
    send: (subrequest: HttpRequest): Promise<Reply> => sendSubrequest(parts, slot, subrequest),
  };
  const rendered = renderer && source && (await renderPage(renderer, url, source, network));
  if (rendered) {
    answer = rendered.answer;
    durationMs = performance.now() - began;
  }

  const record = recordOf(request, answer, startedAt, durationMs);
  if (isNotModified && earlier.record.bytes !== undefined) record.bytes = earlier.record.bytes;
  const fetched: Fetched = { visit: { lease, record }, reply, earlier, loaded: rendered?.loaded };
  if (rendered?.partial) followPartial(parts, fetched, rendered.partial);
  if (answer.kind === 'failure') return fetched;
  Object.assign(fetched, { answer, source }).visit.headers = answer.headers;
  if (record.outcome === 'redirect') {
    const next = nextHop(parts, request, record, cookies);
    if (next && 'code' in next) fetched.visit.record = failed(record, next.code, next.message);
    else fetched.onward = next;
  } else if (hasBody(answer)) read(parts, lease, fetched, answer);
  if (request.root && record.outcome === 'ok' && !fetched.page && !fetched.visit.links) parts.sawRootFile(record);
  const preparing = fetched.page && parts.pool.prepare(fetched.page);
  if (preparing) await preparing;
  return fetched;
}

function httpRequestFor(parts: FetcherParts, request: QueuedRequest, earlier: StoredPage | undefined): HttpRequest {
  const { filter, renderer } = parts;
  const { url, method, body } = request;
  // Whatever this run asks for, a saved file is never replaced by a mere record of it.
  const wasSaved = (earlier?.body ?? earlier?.bodyChunks ?? earlier?.isBodyMissing) !== undefined;
  const isRead = (type: string | undefined): boolean => filter.readsAsPage(type, request) || mayBeFeed(request, type);
  const wants = (type: string | undefined): boolean =>
    !filter.isOutside(url) && ((wasSaved && !request.asset) || isRead(type) || filter.wantsBody(type, request));
  // What a page's scripts make of it may change while the page itself does not.
  const isConditional = earlier !== undefined && method === undefined && !(renderer && earlier.record.kind === 'html');
  const conditions = isConditional ? conditionsFor(earlier, wants(earlier.record.contentType)) : undefined;
  return {
    url,
    method,
    idempotent: request.idempotent,
    headers: body === undefined ? conditions : { 'content-type': body.type },
    referer: request.asset && refererFor(request),
    body: body && Buffer.from(body.text),
    wantsBody: (status, type) => isSuccess(status) && method !== 'HEAD' && wants(type),
    spools: (_, type) => !isRead(type) && syntaxOf(type) === undefined,
    retry: request.tries !== undefined,
  };
}

function read(parts: FetcherParts, { slot, request }: PageLease, fetched: Fetched, answer: WithBody): void {
  const { settings, filter } = parts;
  const { visit } = fetched;
  const { record } = visit;
  const { mediaType } = answer;
  const source = contentSource(settings, request.url, answer);
  const feedLinks = mayBeFeed(request, mediaType) ? new HtmlContent(source).feedLinks : undefined;
  if (!filter.readsAsPage(mediaType, request)) {
    visit.links = feedLinks;
    return;
  }
  const sendOne = (subrequest: HttpRequest): Promise<Reply> => sendSubrequest(parts, slot, subrequest);
  const page = new CrawledPage(source, {
    parent: record.parent,
    depth: record.depth,
    status: record.status,
    contentType: mediaType,
    context: request.context,
    feedLinks,
    obeysNofollow: settings.nofollow,
    fetch: (url, init): Promise<Response> => fetchThrough(sendOne, settings.maxRedirects, url, init),
  });
  visit.page = fetched.page = page;
  record.kind = isHtml(mediaType) ? 'html' : 'data';
  if (record.kind !== 'html') return;
  record.charset = page.charset;
  record.title = page.title;
  if (record.depth === 0) parts.sawRoot(page);
}

/** A page that rendered only in part has failed, but one broken widget must not end the crawl at its root. */
function followPartial({ settings }: FetcherParts, fetched: Fetched, partial: WithBody): void {
  const content = new HtmlContent(contentSource(settings, fetched.visit.record.url, partial));
  if (settings.nofollow && content.nofollow) return;
  try {
    fetched.visit.links = settings.follow === undefined ? content.links : content.linksIn(settings.follow);
    fetched.partial = content;
  } catch (thrown) {
    failVisit(fetched.visit, thrown);
  }
}

function contentSource(settings: Settings, url: string, { body, headers }: WithBody): ContentSource {
  return { url, body, headers, contentSelector: settings.content, keepRoutes: settings.render, agent: settings.agent };
}

function mayBeFeed({ root }: QueuedRequest, type = ''): boolean {
  return root !== undefined && FEED_TYPE.test(type);
}

function hasBody(reply: Reply): reply is WithBody {
  return reply.kind === 'answer' && reply.body !== undefined;
}

let pending: Promise<void> | undefined;

/**
 * Resolves once the requests that take the place of this turn's responses have been written, which takes one turn
 * of the event loop to lease them and one for undici to send them. The servers then work while we read the pages.
 */
function afterNextRequests(): Promise<void> {
  pending ??= new Promise((resolve) => {
    setImmediate(() => {
      pending = undefined;
      setImmediate(resolve);
    });
  });
  return pending;
}
