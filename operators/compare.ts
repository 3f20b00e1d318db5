import type { MonoTypeOperatorFunction } from 'rxjs';
import { step } from './step.js';
import type { Step, Visit } from './types/visit.js';

/** Compares a visit with its URL's saved page. Under a refresh that gives the record its `change` and `diff`. */
export function compare(comparer: Step | undefined): MonoTypeOperatorFunction<Visit> {
  return step(comparer);
}
