import { concatMap, EMPTY, from, mergeMap, type Observable, of } from 'rxjs';
import type { Page, Stage } from './types/page.js';
import type { CrawlTypes } from './types/record.js';

/** Makes a stage of a function, which may be async. Returning `false` drops the page. */
export function stage<T extends CrawlTypes = CrawlTypes>(work: (page: Page<T>) => unknown): Stage<T> {
  if (typeof work !== 'function') throw new TypeError('stage() takes a function of the page');
  return concatMap((page) => {
    const keep = (result: unknown): Observable<Page<T>> => (result === false ? EMPTY : of(page));
    const result = work(page);
    return isThenable(result) ? from(result).pipe(mergeMap(keep)) : keep(result);
  });
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}
