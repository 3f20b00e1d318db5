import type { Fetcher } from '../../operators/fetchPage.js';
import type { Lease, Visit } from '../../operators/types/visit.js';
import { fetchRobots, fetchSitemap, probe } from './errands.js';
import { type FetcherParts, PageFetcher } from './page-fetcher.js';

export function createFetcher(parts: FetcherParts): Fetcher {
  const pages = new PageFetcher(parts);
  return {
    fetch(lease: Lease): Promise<Visit> {
      const { task } = lease;
      if (task.kind === 'page') return pages.fetch(lease, task);
      if (task.kind === 'sitemap') return fetchSitemap(parts, lease, task);
      return task.kind === 'robots' ? fetchRobots(parts, lease) : probe(parts.client, lease);
    },
  };
}
