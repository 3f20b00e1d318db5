// How a source of records learns what `sink` does with them, across any synchronous operators between the two.
// An emission is one synchronous call, so whatever reaches a sink during the call was made from the emitted record.
import { Observable, type Observer } from 'rxjs';

/** Says that a record's work has ended: done, or else failed or given up. */
export type Settle = (isDone: boolean) => void;

/** The emissions that the running code is part of. There are several where a sink's work is itself a paced source. */
let current: readonly Emission[] = [];

export function currentEmissions(): readonly Emission[] {
  return current;
}

export function runWithin(emissions: readonly Emission[], run: () => void): void {
  const outer = current;
  current = emissions;
  try {
    run();
  } finally {
    current = outer;
  }
}

/** One emitted record. It is settled when the source and every sink that held it have released it. */
export class Emission {
  readonly pacer: Pacer;
  readonly #settle: Settle | undefined;
  #holds = 1;
  #isDone = true;

  constructor(pacer: Pacer, settle: Settle | undefined) {
    this.pacer = pacer;
    this.#settle = settle;
  }

  hold(): void {
    this.#holds++;
  }

  /** The record is not to count as delivered, whatever other work on it succeeds. */
  fail(): void {
    this.#isDone = false;
  }

  release(): void {
    if (--this.#holds === 0) this.#settle?.(this.#isDone);
  }
}

/** A source's side: it emits through `emit`, stops while `isPaused`, and goes on when `onResume` is called. */
export class Pacer {
  readonly #onResume: () => void;
  #pauses = 0;

  constructor(onResume: () => void) {
    this.#onResume = onResume;
  }

  get isPaused(): boolean {
    return this.#pauses > 0;
  }

  pause(): void {
    this.#pauses++;
  }

  resume(): void {
    if (--this.#pauses === 0) this.#onResume();
  }

  emit<T>(observer: Observer<T>, value: T, settle?: Settle): void {
    const emission = new Emission(this, settle);
    runWithin([emission], () => observer.next(value));
    emission.release();
  }
}

/** Like `defer(values)`, but it reads no further while a sink downstream is full. */
export function pacedFrom<T>(values: () => AsyncIterable<T>): Observable<T> {
  return new Observable((subscriber) => {
    let wake = (): void => {};
    const pacer = new Pacer(() => wake());
    const emitAll = async (): Promise<void> => {
      for await (const value of values()) {
        pacer.emit(subscriber, value);
        while (pacer.isPaused && !subscriber.closed) {
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        }
        if (subscriber.closed) return;
      }
    };
    emitAll().then(
      () => subscriber.complete(),
      (error) => subscriber.error(error),
    );
    return () => wake();
  });
}
