// The two ways in which a slot reaches the network: by its own request, and by subrequests.
import type { CrawlRecord } from '../../operators/types/record.js';
import type { Slot } from '../frontier/slot.js';
import type { UrlFilter } from '../frontier/state/url-filter.js';
import type { HttpClient, HttpRequest, Reply } from '../http/types.js';
import type { Settings } from '../options/settings.js';
import type { Renderer } from '../render/types.js';
import type { Store } from '../store/store.js';
import type { CrawledPage } from './page.js';

export interface FetcherParts {
  settings: Settings;
  client: HttpClient;
  store: Store;
  filter: UrlFilter;
  renderer: Renderer | undefined;
  refreshing: boolean;
  /** Sees each root's page, before any stage does. */
  sawRoot(page: CrawledPage): void;
  /** Sees each root of another type that gave neither a page nor links. */
  sawRootFile?(record: CrawlRecord): void;
  /** Sees each page when its visit is over. */
  sawPage?(page: CrawledPage): void;
  /** Ends the crawl. */
  fail(error: unknown): void;
}

export function send({ client }: FetcherParts, slot: Slot, request: HttpRequest): Promise<Reply> {
  return slot.hold(client.send(request));
}

/** Sends a further request on behalf of a page, when its host's pace allows. */
export function sendSubrequest({ client, fail }: FetcherParts, slot: Slot, request: HttpRequest): Promise<Reply> {
  const reply = slot.sendSubrequest({ ...request, isSubrequest: true }, (paced) => client.send(paced));
  // A lost login must end the crawl, even if the stage that asked swallows the error.
  reply.catch(fail);
  return reply;
}
