import { type MonoTypeOperatorFunction, tap } from 'rxjs';
import type { Visit } from './types/visit.js';

export interface SeenSet {
  /** False if `url` was lately met at this depth or a smaller one. Remembers that it now has been. */
  isNew(url: string, depth: number): boolean;
}

/** Sets aside the links that were seen lately, which is most of them. The commit checks the rest in the store. */
export function dedupe(seen: SeenSet): MonoTypeOperatorFunction<Visit> {
  return tap((visit) => {
    const { lease, record, links } = visit;
    // A revoked visit is never committed, so its links must still look new when the page is fetched again.
    if (record === undefined || lease.revoked) return;
    visit.unseen = links?.filter((url) => seen.isNew(url, record.depth + 1));
  });
}
