import { type MonoTypeOperatorFunction, tap } from 'rxjs';
import { failVisit } from './failure.js';
import type { Visit } from './types/visit.js';

/**
 * Takes the links to follow from a page, dropped or not, and lets go of the page. Given a frontier that has no use
 * for all of them, it passes over those that earlier pages gave, without resolving them.
 */
export function extract(frontier?: { readonly needsAllLinks: boolean }): MonoTypeOperatorFunction<Visit> {
  return tap((visit) => {
    const { page } = visit;
    if (page === undefined) return;
    visit.page = undefined;
    try {
      // A revoked visit is never committed, so it must not use its links up.
      visit.links = frontier?.needsAllLinks === false && !visit.lease.revoked ? page.takeFreshLinks() : page.nextLinks;
    } catch (thrown) {
      // Reading links throws only past the limit on their number.
      failVisit(visit, 'too-large', thrown);
    }
  });
}
