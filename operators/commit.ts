import { map, Observable, type OperatorFunction } from 'rxjs';
import type { Visit } from './types/visit.js';

export interface Committer {
  finish(visit: Visit): void;
  /**
   * Runs `subscribe`, and notes which leases enter the stream that it starts. `settle` deals with those that never
   * came out, and tells whether there were any.
   */
  watchStream<T>(subscribe: (settle: () => boolean) => T): T;
  /** Ends the crawl, and leaves queued whatever was not committed. */
  fail(error: unknown): void;
}

/**
 * Hands the visit to the frontier's next transaction, frees its slot, and emits so that the loop leases again.
 * When the stream ends it does the same for any lease that an earlier step, such as `filter`, left out.
 */
export function commit(frontier: Committer): OperatorFunction<Visit, void> {
  return (visits) =>
    new Observable((subscriber) =>
      frontier.watchStream((settle) =>
        visits.pipe(map((visit) => frontier.finish(visit))).subscribe({
          next: () => subscriber.next(),
          error(thrown): void {
            // Caught further on, it would leave a lease that nothing settles.
            frontier.fail(thrown);
            subscriber.error(thrown);
          },
          complete(): void {
            if (settle()) subscriber.next();
            subscriber.complete();
          },
        }),
      ),
    );
}
