// What follows a queued request's failure, for its URL and for its host. In each table the first row that fits counts.
import type { FailureKind } from '../../http/failure-kind.js';

const FIRST_BACKOFF_MS = 500;
export const LONGEST_BACKOFF_MS = 30_000;

/** What is known when a request fails. */
export interface Facts {
  kind: FailureKind;
  /** Its method is not idempotent, and the server may have acted on it. */
  mayHaveActed: boolean;
  /** No response began. */
  isUnanswered: boolean;
  /** It has been refused `--tries` times, the last straight after a passed health check: the limit is not host-wide. */
  isRefusedAlone: boolean;
  isHostDown: boolean;
  /** Some URL of the host has answered, and can be asked again. */
  hasHealthCheck: boolean;
  /** Its origin has had all its tries, but no other host has answered meanwhile either. */
  mayBeOurNetwork: boolean;
}

export type UrlAction =
  /** The failure is the URL's record. */
  | 'record'
  /** It costs a try: back to the queue with a back-off, or recorded if that was the last. */
  | 'count'
  /** Back to the queue, at no cost. */
  | 'requeue'
  /** Pending until the host's next answer or health check shows whose fault it was. Then `count` or `requeue`. */
  | 'wait';

export type HostAction =
  /** Pause, and after repeated failures make a health check. Leave its URLs queued once patience runs out. */
  | 'back-off'
  | 'health-check'
  /** Pause. After `--tries` such failures, open the origin's circuit, so that its URLs fail with no request. */
  | 'count-for-origin'
  | 'none';

type Table<Action> = readonly (readonly [when: Partial<Facts>, then: Action])[];

// biome-ignore format: a table
const FOR_URL: Table<UrlAction> = [
  [{ mayHaveActed: true },                          'record'],
  [{ kind: 'challenge' },                           'requeue'],
  [{ kind: 'rate-limited', isRefusedAlone: true },  'record'],
  [{ kind: 'rate-limited' },                        'requeue'],
  [{ isHostDown: true },                            'requeue'],
  [{ hasHealthCheck: true },                        'wait'],
  [{ isUnanswered: true, mayBeOurNetwork: true },   'requeue'],
  [{},                                              'count'],
];

// biome-ignore format: a table
const FOR_HOST: Table<HostAction> = [
  [{ kind: 'challenge' },                           'back-off'],
  [{ kind: 'rate-limited' },                        'back-off'],
  [{ isHostDown: true },                            'back-off'],
  [{ hasHealthCheck: true, mayHaveActed: true },    'health-check'],
  [{ hasHealthCheck: false, isUnanswered: true },   'count-for-origin'],
  [{},                                              'none'],
];

export function retryPolicy(facts: Facts): { url: UrlAction; host: HostAction } {
  return { url: lookUp(FOR_URL, facts), host: lookUp(FOR_HOST, facts) };
}

function lookUp<Action>(table: Table<Action>, facts: Facts): Action {
  const fits = (when: Partial<Facts>): boolean =>
    Object.entries(when).every(([name, value]) => facts[name as keyof Facts] === value);
  return table.find(([when]) => fits(when))?.[1] as Action;
}

/** How long a URL waits after its nth failed try. */
export function backOffMs(tries: number): number {
  return Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (tries - 1));
}
