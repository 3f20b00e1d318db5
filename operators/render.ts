import type { MonoTypeOperatorFunction } from 'rxjs';
import { asyncStep } from './step.js';
import type { AsyncStep, Visit } from './types/visit.js';

/** Runs an HTML response's scripts in a browser, and puts the resulting document in the response's place. */
export function render(renderer: AsyncStep | undefined): MonoTypeOperatorFunction<Visit> {
  return asyncStep(renderer);
}
