import { type MonoTypeOperatorFunction, tap } from 'rxjs';
import type { Visit } from './types/visit.js';

export interface SeenSet {
  /** False if `url` is sure to be known already, at this depth or a smaller one. */
  isNew(url: string, depth: number): boolean;
}

/** Removes the links that the crawl is known to have, which is most of them. The commit checks the rest in the store. */
export function dedupe(seen: SeenSet): MonoTypeOperatorFunction<Visit> {
  return tap((visit) => {
    const depth = visit.record.depth + 1;
    visit.links = visit.links?.filter((url) => typeof url !== 'string' || seen.isNew(url, depth));
  });
}
