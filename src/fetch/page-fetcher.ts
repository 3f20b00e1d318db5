import { failed, failVisit } from '../../operators/failure.js';
import type { CrawlRecord } from '../../operators/types/record.js';
import type { Lease, Visit } from '../../operators/types/visit.js';
import type { Slot } from '../frontier/slot.js';
import type { QueuedRequest } from '../frontier/state/queue.js';
import type { Onward } from '../frontier/state/redirects.js';
import { readStoredPage, type StoredPage } from '../frontier/state/stored-page.js';
import type { UrlFilter } from '../frontier/state/url-filter.js';
import { isHtml } from '../html/media-type.js';
import type { Answer, HttpClient, HttpRequest, Reply } from '../http/types.js';
import type { Settings } from '../options/settings.js';
import { renderAnswer } from '../render/render-answer.js';
import type { Renderer } from '../render/renderer.js';
import type { Store } from '../store/store.js';
import { canonicalUrl } from '../url/canonical.js';
import { afterNextRequests } from './after-next-requests.js';
import { CrawledPage } from './page.js';
import { isSuccess, recordOf } from './record.js';
import { nextHop } from './redirect.js';
import { changeOf, conditionsFor, revive } from './refresh.js';
import { subrequest } from './subrequest.js';

export interface FetcherParts {
  settings: Settings;
  client: HttpClient;
  store: Store;
  renderer: Renderer | undefined;
  refreshing: boolean;
  filter: UrlFilter;
  /** Sees each root's page, before any stage does. */
  sawRoot(page: CrawledPage): void;
  /** Sees each page when its visit is over. */
  sawPage?(page: CrawledPage): void;
  /** Ends the crawl. */
  fail(error: unknown): void;
}

export class PageLease implements Lease {
  readonly slot: Slot;
  readonly request: QueuedRequest;
  reply: Reply | undefined;
  answer: Answer | undefined;
  onward: Onward | undefined;
  isSaved = false;

  constructor(slot: Slot) {
    this.slot = slot;
    this.request = (slot.task as { request: QueuedRequest }).request;
  }
}

export function wantsNoBody(): boolean {
  return false;
}

/** Turns a queued URL into a record and, for HTML, a page. */
export class PageFetcher {
  readonly #parts: FetcherParts;
  readonly #savedTypes: string[];

  constructor(parts: FetcherParts) {
    const { db, saveType } = parts.settings;
    this.#parts = parts;
    this.#savedTypes = db === undefined ? [] : saveType;
  }

  async fetch(lease: PageLease): Promise<Visit> {
    const { slot, request: job } = lease;
    const { url } = job;
    const outside = this.#parts.filter.isOutside(url);
    const { client, store, renderer, refreshing } = this.#parts;
    const earlier = refreshing && job.previous !== undefined ? await readStoredPage(store, job.previous) : undefined;
    const headers = this.#conditions(earlier);
    const cookies = client.cookieState(url);
    const wantsBody = outside ? wantsNoBody : this.#wantsBody;
    const startedAt = Date.now();
    const began = performance.now();

    const fetched = await slot.hold(client.send({ url, headers, wantsBody, retry: job.tries !== undefined }));
    slot.replied(fetched);
    const durationMs = performance.now() - began;
    if (isPage(fetched)) await afterNextRequests();
    let reply = fetched;
    if (earlier && headers && reply.kind === 'answer' && reply.status === 304) reply = revive(earlier, reply);
    if (renderer && isPage(reply)) {
      const aside = { send: this.#sender(slot), cookies: (): string[] => client.cookiesForScripts(url) };
      reply = await renderAnswer(renderer, url, reply, aside);
    }

    const record = recordOf(job, reply, startedAt, renderer ? performance.now() - began : durationMs);
    // A page that failed in the browser is no trouble of its host's, which is judged by the reply.
    lease.reply = reply.kind === 'failure' ? fetched : reply;
    lease.answer = lease.reply.kind === 'answer' ? lease.reply : undefined;
    const visit: Visit = { lease, record, headers: lease.answer?.headers };
    const page = isPage(reply) ? this.#read(visit, record, reply) : undefined;
    if (record.outcome === 'redirect') this.#redirect(visit, record, job, cookies);
    if (refreshing) markChange(visit, earlier, reply, page);
    return visit;
  }

  readonly #wantsBody = (status: number, type: string | undefined): boolean =>
    isSuccess(status) && (isHtml(type) || this.#savedTypes.some((pattern) => matchesType(pattern, type)));

  #conditions(earlier: StoredPage | undefined): Record<string, string> | undefined {
    // What a page's scripts make of it may change while the page itself does not.
    if (earlier === undefined || this.#parts.renderer !== undefined) return undefined;
    return conditionsFor(earlier, this.#wantsBody(200, earlier.record.contentType));
  }

  #read(visit: Visit, record: CrawlRecord, { body, headers }: Answer & { body: Buffer }): CrawledPage {
    const { settings, sawRoot } = this.#parts;
    const source = { url: record.url, body, headers, contentSelector: settings.content, keepRoutes: settings.render };
    const page = new CrawledPage(source, {
      ...record,
      obeysNofollow: settings.nofollow,
      fetch: (url, init): Promise<Response> =>
        subrequest(this.#sender((visit.lease as PageLease).slot), settings.maxRedirects, url, init),
    });
    record.charset = page.charset;
    record.title = page.title;
    visit.page = page;
    if (record.depth === 0) sawRoot(page);
    return page;
  }

  #redirect(visit: Visit, record: CrawlRecord & { location: string }, job: QueuedRequest, cookies: string): void {
    const { settings, client } = this.#parts;
    const target = canonicalUrl(record.location, undefined, settings.render);
    if (target === undefined) return;
    const hops = [...(job.hops ?? []), { url: job.url, cookies }];
    const next = nextHop(hops, target, client.cookieState(target), settings.maxRedirects);
    if ('code' in next) visit.record = failed(record, next.code, next.message);
    else (visit.lease as PageLease).onward = next;
  }

  #sender(slot: Slot): (request: HttpRequest) => Promise<Reply> {
    const { client, fail } = this.#parts;
    return (request): Promise<Reply> => {
      const reply = slot.sendSubrequest({ ...request, side: true }, (aside) => client.send(aside));
      // A lost login must end the crawl, even if the stage that asked swallows the error.
      reply.catch(fail);
      return reply;
    };
  }
}

function isPage(reply: Reply): reply is Answer & { body: Buffer } {
  return reply.kind === 'answer' && reply.body !== undefined && isHtml(reply.mediaType);
}

function matchesType(pattern: string, type = 'application/octet-stream'): boolean {
  return pattern === type || pattern === '*/*' || (pattern.endsWith('/*') && type.startsWith(pattern.slice(0, -1)));
}

function markChange(visit: Visit, earlier: StoredPage | undefined, reply: Reply, page: CrawledPage | undefined): void {
  const record = visit.record as CrawlRecord;
  try {
    const change = changeOf(earlier, record, reply, page);
    if (change !== undefined) record.change = change;
  } catch (thrown) {
    failVisit(visit, thrown);
  }
}
