import type { Lease, Visit } from '../../operators/types/visit.js';
import type { Onward } from '../frontier/commit/redirects.js';
import type { Slot } from '../frontier/slot.js';
import type { HtmlContent } from '../html/content.js';
import type { Answer, Reply } from '../http/types.js';
import type { QueuedRequest } from '../rows/queue.js';
import type { StoredPage } from '../rows/stored-page.js';
import type { CrawledPage } from './page.js';

/** What a fetch brought, beyond what a pipeline's steps see in the visit. */
export interface Fetched {
  /** As it left the fetch. A step may hand on a copy. */
  visit: Visit;
  /** The server's own reply, by which its host is judged. */
  reply: Reply;
  /** After any rendering, and for a 304 the saved answer. */
  answer?: Answer | undefined;
  /** The server's answer, where `answer` is a rendered page. */
  source?: Answer | undefined;
  /** The URLs that a rendered page loaded. */
  loaded?: string[] | undefined;
  page?: CrawledPage | undefined;
  /** What there is of a page that rendered only in part. */
  partial?: HtmlContent | undefined;
  onward?: Onward | undefined;
  /** The URL's saved page. */
  earlier?: StoredPage | undefined;
}

export class PageLease implements Lease {
  readonly slot: Slot;
  readonly request: QueuedRequest;
  fetched: Fetched | undefined;
  /** Whether the response is to be stored with the record. */
  isSaved = false;
  isSettled = false;
  /** The leases of the stream that is to commit this one. */
  stream: PageLease[] | undefined;

  constructor(slot: Slot) {
    this.slot = slot;
    this.request = (slot.task as { request: QueuedRequest }).request;
  }
}
