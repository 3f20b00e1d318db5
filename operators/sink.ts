import {
  defer,
  from,
  isObservable,
  Observable,
  type ObservableInput,
  type Observer,
  type OperatorFunction,
  of,
  type Subscriber,
  type Subscription,
} from 'rxjs';
import { currentEmissions, type Emission, type Pacer, runWithin } from './pacing.js';
import { isThenable } from './stage.js';

export interface SinkOptions {
  /** How many values are worked on at once. The default is 1, which keeps their order. */
  concurrency?: number | undefined;
}

/** What `sink` emits for what its work returns. */
export type SinkResult<Returned> = Returned extends string
  ? Returned
  : Returned extends
        | Observable<infer Value>
        | PromiseLike<infer Value>
        | AsyncIterable<infer Value>
        | Iterable<infer Value>
    ? Value
    : Returned;

interface Job<T> {
  value: T;
  index: number;
  /** The records that the value was made from. */
  emissions: readonly Emission[];
}

/**
 * `mergeMap` with backpressure. A crawl or a saved crawl's records wait while `concurrency` values are being worked on,
 * and a record counts as delivered only when its work is done. Operators between the two must be synchronous.
 */
export function sink<T, Returned>(
  work: (value: T, index: number) => Returned,
  options?: SinkOptions,
): OperatorFunction<T, SinkResult<Returned>> {
  const concurrency = readConcurrency(work, options);
  return (source) =>
    new Observable((subscriber) => {
      const jobs = new Jobs<T>(work, concurrency, subscriber as Subscriber<unknown>);
      subscriber.add(() => jobs.abandon());
      // A stream that was made from a record, such as of its items, may end during that record's emission.
      const outer = currentEmissions();
      // Any other record that ends the stream, as by `take` or a `map` that throws, may not have reached the work whole.
      const failCurrent = (): void => {
        for (const emission of currentEmissions()) if (!outer.includes(emission)) emission.fail();
      };
      subscribeWithin(subscriber, source, {
        next: (value) => jobs.add(value),
        error: (error) => {
          failCurrent();
          subscriber.error(error);
        },
        complete: () => {
          failCurrent();
          jobs.end();
        },
      });
    });
}

/** The values of one subscription, from their arrival to the end of their work. */
class Jobs<T> {
  readonly #work: (value: T, index: number) => unknown;
  readonly #concurrency: number;
  readonly #subscriber: Subscriber<unknown>;
  readonly #unfinished = new Set<Job<T>>();
  readonly #paused = new Set<Pacer>();
  /** Values wait where one record makes several, or the source cannot be paused. They are kept by index. */
  readonly #waiting = new Map<number, Job<T>>();
  #added = 0;
  #started = 0;
  #isStarting = false;
  #hasEnded = false;

  constructor(work: (value: T, index: number) => unknown, concurrency: number, subscriber: Subscriber<unknown>) {
    this.#work = work;
    this.#concurrency = concurrency;
    this.#subscriber = subscriber;
  }

  add(value: T): void {
    const job = { value, index: this.#added++, emissions: currentEmissions() };
    this.#unfinished.add(job);
    this.#waiting.set(job.index, job);
    for (const emission of job.emissions) {
      emission.hold();
      if (this.#unfinished.size < this.#concurrency || this.#paused.has(emission.pacer)) continue;
      this.#paused.add(emission.pacer);
      emission.pacer.pause();
    }
    this.#advance();
  }

  end(): void {
    this.#hasEnded = true;
    this.#advance();
  }

  abandon(): void {
    for (const { emissions } of this.#unfinished) {
      for (const emission of emissions) {
        emission.fail();
        emission.release();
      }
    }
    this.#unfinished.clear();
    this.#waiting.clear();
    // A shared source may have other subscribers. One that has none must first see that it is unsubscribed.
    queueMicrotask(() => this.#resumeSources());
  }

  /** A loop, since work that ends at once would overflow the stack if each job started the next. */
  #advance(): void {
    if (this.#isStarting) return;
    this.#isStarting = true;
    while (this.#waiting.size > 0 && this.#unfinished.size - this.#waiting.size < this.#concurrency) {
      const job = this.#waiting.get(this.#started) as Job<T>;
      this.#waiting.delete(this.#started++);
      runWithin(job.emissions, () => this.#start(job));
    }
    this.#isStarting = false;
    if (this.#subscriber.closed) return;
    if (this.#unfinished.size < this.#concurrency) this.#resumeSources();
    if (this.#hasEnded && this.#unfinished.size === 0) this.#subscriber.complete();
  }

  #start(job: Job<T>): void {
    const subscriber = this.#subscriber;
    subscribeWithin(
      subscriber,
      defer(() => toObservable(this.#work(job.value, job.index))),
      {
        // So that a further sink holds the same records.
        next: (result) =>
          runWithin([...new Set([...currentEmissions(), ...job.emissions])], () => subscriber.next(result)),
        error: (error) => subscriber.error(error),
        complete: () => {
          if (!this.#unfinished.delete(job)) return;
          for (const emission of job.emissions) emission.release();
          this.#advance();
        },
      },
    );
  }

  #resumeSources(): void {
    const pacers = [...this.#paused];
    this.#paused.clear();
    for (const pacer of pacers) pacer.resume();
  }
}

/** Ties a subscription to `parent` before anything is emitted, so that even a synchronous source can be stopped. */
function subscribeWithin<T>(parent: Subscription, source: Observable<T>, observer: Observer<T>): void {
  new Observable<T>((child) => {
    parent.add(child);
    source.subscribe(child);
  }).subscribe(observer);
}

/** Unlike in `mergeMap`, work may return a plain value or nothing. */
function toObservable(result: unknown): Observable<unknown> {
  const isMany =
    typeof result === 'object' && result !== null && (Symbol.iterator in result || Symbol.asyncIterator in result);
  return isMany || isObservable(result) || isThenable(result) ? from(result as ObservableInput<unknown>) : of(result);
}

function readConcurrency(work: unknown, options: SinkOptions | undefined): number {
  if (typeof work !== 'function') throw new TypeError('sink() takes a function of the value');
  if (typeof (options ?? {}) !== 'object') throw new TypeError('sink() takes its options as { concurrency }');
  const { concurrency: given, ...others } = options ?? {};
  const [concurrency, unknown] = [given ?? 1, Object.keys(others)[0]];
  if (unknown !== undefined) throw new TypeError(`sink() has no option "${unknown}"`);
  if (concurrency >= 1 && (Number.isInteger(concurrency) || concurrency === Infinity)) return concurrency;
  throw new TypeError("sink()'s concurrency must be a whole number, 1 or more");
}
