import { type MonoTypeOperatorFunction, tap } from 'rxjs';
import type { Visit } from './types/visit.js';

export interface PageStore {
  save(visit: Visit): void;
}

/**
 * Saves the response's headers and body. They are written in the same transaction as the visit's record, its links
 * and its "done" mark, so that a crash leaves all of them or none.
 */
export function save(store: PageStore): MonoTypeOperatorFunction<Visit> {
  return tap((visit) => store.save(visit));
}
