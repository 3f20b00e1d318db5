import type { MonoTypeOperatorFunction } from 'rxjs';
import { step } from './step.js';
import type { Step, Visit } from './types/visit.js';

export interface PageStore {
  /** Undefined where the crawl keeps no pages. */
  readonly save: Step | undefined;
}

/**
 * Takes the body's digest, and adds the headers and the body to the visit's transaction. They reach the disk together
 * with its record, its links and its "done" mark, so that a crash leaves all of them or none.
 */
export function save(store: PageStore): MonoTypeOperatorFunction<Visit> {
  return step(store.save);
}
