import { identity, type MonoTypeOperatorFunction, tap } from 'rxjs';
import type { Reading, Visit } from './types/visit.js';

/** When `enabled`, drops redirects, errors and files that are not HTML, as a search for keywords does. */
export function onlyPages<V extends Reading = Visit>(enabled: boolean): MonoTypeOperatorFunction<V> {
  if (!enabled) return identity;
  return tap((visit) => {
    if (visit.page === undefined) visit.dropped = true;
  });
}
