import { tap } from 'rxjs';
import type { Stage } from './types/page.js';
import type { CrawlTypes } from './types/record.js';

/** Follows only the links that match `selector` or lie inside a match, such as a "next" button. */
export function follow<T extends CrawlTypes = CrawlTypes>(selector: string): Stage<T> {
  return tap((page) => {
    page.links = page.linksIn(selector);
  });
}
