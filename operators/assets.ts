import type { MonoTypeOperatorFunction } from 'rxjs';
import { step } from './step.js';
import type { Step, Visit } from './types/visit.js';

/** Finds the styles, scripts, pictures and fonts that a page or a style sheet needs. The commit queues them. */
export function assets(assetFinder: Step | undefined): MonoTypeOperatorFunction<Visit> {
  return step(assetFinder);
}
