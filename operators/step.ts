import { identity, type MonoTypeOperatorFunction, map, mergeMap, of } from 'rxjs';
import type { AsyncStep, Step, Visit } from './types/visit.js';

/** The operator for a step. A step whose option is off is undefined, and adds nothing to the pipe. */
export function step(work: Step | undefined): MonoTypeOperatorFunction<Visit> {
  return work === undefined ? identity : map((visit) => work(visit));
}

export function asyncStep(work: AsyncStep | undefined): MonoTypeOperatorFunction<Visit> {
  if (work === undefined) return identity;
  return mergeMap((visit) => {
    const result = work(visit);
    return result instanceof Promise ? result : of(result);
  });
}
