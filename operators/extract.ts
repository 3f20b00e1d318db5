import { type MonoTypeOperatorFunction, tap } from 'rxjs';
import { failVisit } from './failure.js';
import type { Visit } from './types/visit.js';

/** Takes the links to follow from a page, dropped or not. It needs no frontier, and ignores one that it is given. */
export function extract(_frontier?: unknown): MonoTypeOperatorFunction<Visit> {
  return tap((visit) => {
    const { page } = visit;
    if (page === undefined) return;
    try {
      visit.links = page.mayFollow ? page.links : [];
    } catch (thrown) {
      failVisit(visit, thrown);
    }
  });
}
