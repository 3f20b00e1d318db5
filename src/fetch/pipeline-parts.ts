import { EMPTY, from, type Observable } from 'rxjs';
import type { Fetcher } from '../../operators/fetchPage.js';
import type { PageStore } from '../../operators/save.js';
import type { Lease, Visit } from '../../operators/types/visit.js';
import type { StoredFrontier } from '../frontier/frontier.js';
import type { Settings } from '../options/settings.js';
import { FingerprintMap } from '../url/fingerprint-map.js';
import type { CrawledPage } from './page.js';
import { type FetcherParts, PageFetcher, PageLease } from './page-fetcher.js';

/** 24 MB, for 1.6 million URLs. */
const SEEN_CACHE_SLOTS = 2 ** 21;

/** The requests still to be made, as a pipeline sees them. */
export interface Frontier {
  /** As many leases as there are free slots and ready requests, which may be none. */
  lease(): Observable<Lease>;
  /** Emits when there may be more to lease although no visit has finished. */
  alarm(): Observable<void>;
  isNew(url: string, depth: number): boolean;
  finish(visit: Visit): void;
}

/** What a pipeline is built from. */
export interface Parts {
  frontier: Frontier;
  fetcher: Fetcher;
  store: PageStore;
  settings: Settings;
}

export function pipelineParts(frontier: StoredFrontier, parts: FetcherParts): Parts {
  const { settings, store, filter } = parts;
  const pages = new PageFetcher(parts);
  const seen = new FingerprintMap(SEEN_CACHE_SLOTS);
  const keepsPages = store.durable && !settings.testOutside;
  return {
    settings,
    fetcher: { fetch: (lease) => pages.fetch(lease as PageLease) },
    store: { save: ({ lease }) => void Object.assign(lease, { isSaved: keepsPages }) },
    frontier: {
      lease(): Observable<Lease> {
        const slots = frontier.lease();
        return slots.length === 0 ? EMPTY : from(slots.map((slot) => new PageLease(slot)));
      },
      alarm: () => frontier.alarm(),
      isNew: (url, depth) => filter.limitsDepth || (seen.get(url) ?? Number.POSITIVE_INFINITY) > depth,
      finish({ lease, record, dropped, fields, page, links: given }: Visit): void {
        const { slot, request, reply, answer, onward, isSaved } = lease as PageLease;
        if (slot.revoked) return;
        const links = given?.flatMap((link) => (page as CrawledPage).canonical(link) ?? []);
        const saved = isSaved && !dropped ? answer : undefined;
        const body = record.outcome === 'ok' ? saved?.body : undefined;
        const kept = filter.limitsDepth ? links : undefined;
        const result = { record, dropped, fields, headers: saved?.headers, body, links: kept };
        const unseen = links?.filter((url) => seen.lower(url, record.depth + 1));
        frontier.finish(slot, { reply, outcome: { kind: 'visited', request, result, unseen, onward } });
      },
    },
  };
}
