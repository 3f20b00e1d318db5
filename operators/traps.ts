import type { MonoTypeOperatorFunction } from 'rxjs';
import { step } from './step.js';
import type { Step, Visit } from './types/visit.js';

/** Judges whether a page brought anything new, so that the links of pages that keep bringing nothing are set aside. */
export function traps(trapDetector: Step | undefined): MonoTypeOperatorFunction<Visit> {
  return step(trapDetector);
}
