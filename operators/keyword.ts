import { filter } from 'rxjs';
import type { Stage } from './types/page.js';
import type { CrawlTypes } from './types/record.js';

type Wanted = string | RegExp;

/**
 * Keeps the pages in which any of `wanted` occurs, whatever its case or kind of white space, and notes where in
 * `page.matches`. `text` searches the title and the text that a reader sees; `html` searches the source.
 */
export function keyword<T extends CrawlTypes = CrawlTypes>(
  wanted: Wanted | readonly Wanted[],
  where: 'text' | 'html' = 'text',
): Stage<T> {
  const keywords = [wanted].flat();
  return filter((page) => {
    const matches = page.search(keywords, where);
    if (matches.length > 0) page.matches = [...(page.matches ?? []), ...matches];
    return matches.length > 0;
  });
}
