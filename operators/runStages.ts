import {
  catchError,
  defaultIfEmpty,
  defer,
  identity,
  type MonoTypeOperatorFunction,
  map,
  mergeMap,
  type Observable,
  of,
  takeLast,
} from 'rxjs';
import { failVisit } from './failure.js';
import type { Page, Stage } from './types/page.js';
import type { Reading, Visit } from './types/visit.js';

const COMPUTED = ['charset', 'html', 'title', 'text', 'markdown', 'meta', 'links', 'document'] as const;
const METHODS = ['select', 'selectEach', 'search', 'linksIn', 'json', 'enqueue', 'fetch'] as const;

/** Runs the stages on each page. They may add data, steer, drop the page or throw, which fails it alone. */
export function runStages<V extends Reading = Visit>(stages: readonly Stage[]): MonoTypeOperatorFunction<V> {
  if (stages.length === 0) return identity;
  return mergeMap((visit) => {
    const { page } = visit;
    if (page === undefined) return of(visit);
    return defer(() => {
      // After `extract`, the stages go on from the links that the visit has by now.
      if (visit.links !== undefined) {
        page.links = visit.links;
        visit.links = page.links;
      }
      const first = of<Page>(withOwnProperties(page));
      return stages.reduce<Observable<Page>>((pages, stage) => stage(pages).pipe(adoptInto(page)), first);
    }).pipe(
      takeLast(1),
      map(() => keepResults(visit, page)),
      defaultIfEmpty(undefined),
      map((kept) => kept ?? Object.assign(visit, { dropped: true })),
      catchError((thrown) => of(failVisit(visit, thrown))),
    );
  });
}

/** Spreading copies only an object's own properties, so a page that stages see has all of them as its own. */
export function withOwnProperties<P extends Page>(page: P): P {
  const prototype = Object.getPrototypeOf(page);
  for (const name of COMPUTED) {
    Object.defineProperty(page, name, {
      get: () => Reflect.get(prototype, name, page),
      set: name === 'links' ? (links): boolean => Reflect.set(prototype, name, links, page) : undefined,
      enumerable: true,
      configurable: true,
    });
  }
  for (const name of METHODS) page[name] = prototype[name].bind(page);
  return page;
}

/** Takes over what a stage's copy of the page holds, and passes on the page itself. */
function adoptInto(page: Page): MonoTypeOperatorFunction<Page> {
  return map((result, index) => {
    if (index > 0) throw new Error('a stage emitted twice for one page, which has one record; use page.items for rows');
    if (result === page) return page;
    if (typeof result?.url !== 'string') throw new Error('a stage emitted something other than a page');
    const { links = page.links, data = page.data, items = page.items, matches = page.matches } = result;
    return Object.assign(page, { links, data, items, matches });
  });
}

function keepResults<V extends Reading>(visit: V, { data, items }: Page): V {
  if (typeof (data ?? {}) !== 'object' || Array.isArray(data)) throw new TypeError('page.data takes an object');
  if (!Array.isArray(items ?? [])) throw new TypeError('page.items takes an array');
  // The round trip copies strings that would keep the page alive, and fails here on what JSONL could not hold.
  const copy = JSON.parse(JSON.stringify({ data: data ?? {}, items: items ?? [] }));
  if (Object.keys(copy.data).length > 0) visit.record.data = copy.data;
  if (copy.items.length > 0) visit.record.items = copy.items;
  return visit;
}
