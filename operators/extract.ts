import { type MonoTypeOperatorFunction, tap } from 'rxjs';
import { failVisit } from './failure.js';
import type { Visit } from './types/visit.js';

/** Takes the links to follow from a page, dropped or not. */
export function extract(_frontier?: unknown): MonoTypeOperatorFunction<Visit> {
  return tap((visit) => {
    const { page } = visit;
    if (page === undefined) return;
    visit.page = undefined;
    try {
      visit.links = page.nextLinks;
    } catch (thrown) {
      // Reading links throws only past the limit on their number.
      failVisit(visit, 'too-large', thrown);
    }
  });
}
