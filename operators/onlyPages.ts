import { identity, type MonoTypeOperatorFunction, tap } from 'rxjs';
import type { Reading, Visit } from './types/visit.js';

/** When `enabled`, drops all but pages and their assets, as a search for keywords does. */
export function onlyPages<V extends Reading = Visit>(enabled: boolean): MonoTypeOperatorFunction<V> {
  if (!enabled) return identity;
  return tap((visit) => {
    if (visit.page === undefined && !visit.record.asset) visit.dropped = true;
  });
}
