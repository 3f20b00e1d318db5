import { mergeMap, type OperatorFunction } from 'rxjs';
import type { Lease, Visit } from './types/visit.js';

export interface Fetcher {
  fetch(lease: Lease): Promise<Visit>;
}

/** Makes a lease's request. A URL's failure comes out as a visit like any other, never as an error. */
export function fetchPage(fetcher: Fetcher): OperatorFunction<Lease, Visit> {
  return mergeMap((lease) => fetcher.fetch(lease));
}
