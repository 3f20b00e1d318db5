import { map, type OperatorFunction } from 'rxjs';
import type { Visit } from './types/visit.js';

/** Hands the visit to the frontier's next atomic batch, frees its slot, and emits so that the loop leases again. */
export function commit(frontier: { finish(visit: Visit): void }): OperatorFunction<Visit, void> {
  return map((visit) => frontier.finish(visit));
}
