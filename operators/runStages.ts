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

/** Runs the stages on each HTML page. They may add data, steer, drop the page or throw, which fails it alone. */
export function runStages<V extends Reading = Visit>(stages: readonly Stage[]): MonoTypeOperatorFunction<V> {
  if (stages.length === 0) return identity;
  return mergeMap((visit) => {
    const { page } = visit;
    if (page === undefined) return of(visit);
    return defer(() => stages.reduce<Observable<Page>>((pages, stage) => stage(pages), of(page))).pipe(
      takeLast(1),
      map((result) => adopt(visit, page, result)),
      defaultIfEmpty(undefined),
      map((kept) => kept ?? Object.assign(visit, { dropped: true })),
      catchError((thrown) => of(failVisit(visit, 'stage-error', thrown))),
    );
  });
}

function adopt<V extends Reading>(visit: V, page: Page, result: Page): V {
  if (typeof result?.url !== 'string') throw new Error('a stage emitted something other than a page');
  // A stage may have built its result by spreading the page.
  if (result !== page && result.links !== undefined) page.links = result.links;
  // The round trip copies strings that would keep the page alive, and fails here on what JSONL could not hold.
  const json = JSON.stringify(result.data ?? {});
  if (visit.record !== undefined && json !== '{}') visit.record.data = JSON.parse(json);
  return visit;
}
