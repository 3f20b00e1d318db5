import type { MonoTypeOperatorFunction } from 'rxjs';
import { asyncStep } from './step.js';
import type { AsyncStep, Visit } from './types/visit.js';

/** Settles the rules that `each('auto')` uses on a page: those that its host's earlier pages had, or else new ones. */
export function findList(listFinder: AsyncStep | undefined): MonoTypeOperatorFunction<Visit> {
  return asyncStep(listFinder);
}
