import type { Exchange, HttpRequest, Reply } from './http.js';
import type { Page } from './page.js';
import type { CrawlRecord, Fields, ResponseHeaders } from './record.js';

/** A step of a redirect chain, with a digest of the cookies that its request carried. */
export interface Hop {
  url: string;
  cookies: string;
}

/** A queued URL. */
export interface Job {
  url: string;
  depth: number;
  parent: string | null;
  /** Its place in the queue, unique within the crawl. */
  turn: number;
  /** A sitemap file, which gives URLs and no record. */
  sitemap?: true | undefined;
  /** The redirects that led here. */
  hops?: Hop[] | undefined;
  /** The URL was visited before, so this visit does not count toward a page limit. */
  revisit?: true | undefined;
  /** The id of the record that this visit will replace. */
  previous?: number | undefined;
  /** Attempts that failed through the URL's own fault. */
  tries?: number | undefined;
  /** Times that the host said to come back later. */
  refusals?: number | undefined;
  /** It has already waited once for another chain to fetch a cookie that it needs. */
  awaitedCookie?: true | undefined;
  notBefore?: number | undefined;
}

/** What a slot is used for: a queued URL, or one of the frontier's own errands. */
export type Task =
  | { kind: 'page'; url: string; job: Job; outside: boolean }
  | { kind: 'sitemap'; url: string; job: Job; declared: readonly string[] | undefined }
  /** A `probe` asks whether a host still answers, and a `witness` whether our own network works. */
  | { kind: 'robots' | 'probe' | 'witness'; url: string };

/** One slot, from the moment the frontier grants it until its visit is committed. */
export interface Lease {
  readonly task: Task;
  /** The frontier has taken it back, and will ignore its visit. */
  readonly revoked: boolean;
  /** Ties a request to the lease, so that the frontier can abort it, and frees its memory after the commit. */
  hold(exchange: Exchange): Promise<Reply>;
  /** Says that the lease's own request is over, which lets the host serve another while stages run. */
  replied(reply: Reply): void;
  /** Sends a further request when its host's pace allows. */
  sendAside(request: HttpRequest, send: (request: HttpRequest) => Exchange): Promise<Reply>;
}

/** A page as the pipeline's own operators see it. */
export interface FetchedPage extends Page {
  /** The links in the page, whatever stages did to `links`. */
  readonly foundLinks: string[];
  /** The links to follow: canonical, and none where the page says nofollow. */
  readonly nextLinks: string[];
  /** `nextLinks`, less some or all of those that an earlier call gave for a page no deeper. Far quicker. */
  takeFreshLinks(): string[];
}

/** Where a redirect leads. `again` marks a URL of the same chain whose cookies have changed since. */
export interface Onward {
  url: string;
  hops: Hop[];
  /** A digest of the cookies that `url` would get now. */
  cookies: string;
  again: boolean;
}

/** What one robots.txt asks of this crawler, by RFC 9309. */
export interface RobotsRules {
  /** `target` is the `/path?query` of a canonical URL. */
  allows(target: string): boolean;
  readonly crawlDelayMs: number;
  /** As written, so possibly relative. */
  readonly sitemaps: readonly string[];
  /** Roughly how many bytes this object retains. */
  readonly size: number;
}

/** A response on its way to becoming output, whether it was just fetched or read from a saved crawl. */
export interface Reading {
  /** Absent where no request was needed. */
  reply?: Reply | undefined;
  /** Only a page task has one. */
  record?: CrawlRecord | undefined;
  page?: FetchedPage | undefined;
  /** Left out of the output and the saved pages. Its links are still followed. */
  dropped?: boolean | undefined;
  /** Printed with the record and not stored with it, since the saved page can give them again. */
  fields?: Partial<Fields> | undefined;
}

/** The one object that travels through a slot. Each operator fills in its part. */
export interface Visit extends Reading {
  readonly lease: Lease;
  onward?: Onward | undefined;
  robots?: RobotsRules | undefined;
  sitemaps?: string[] | undefined;
  saved?: { headers: ResponseHeaders; body: Buffer | undefined } | undefined;
  links?: string[] | undefined;
  /** Those of `links` that the crawl may not know yet. */
  unseen?: string[] | undefined;
}
