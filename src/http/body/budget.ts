/** A body up to this size is neither counted nor made to wait: the concurrency bounds what such bodies take. */
export const SMALL_BODY_BYTES: number = 1024 * 1024;
const BUDGET_BYTES = 128 * 1024 * 1024;

/** Bounds the memory of large bodies, from their first megabyte until they are released. */
export class Budget {
  readonly #limit: number;
  /** Oldest first. */
  readonly #held = new Map<object, number>();
  readonly #waiting = new Map<object, () => void>();
  #total = 0;

  constructor(limit: number = BUDGET_BYTES) {
    this.#limit = limit;
  }

  /** Notes that `holder` now has `bytes` in all. */
  hold(holder: object, bytes: number): void {
    this.#total += bytes - (this.#held.get(holder) ?? 0);
    this.#held.set(holder, bytes);
  }

  /** The oldest holder never waits, so that something always finishes. */
  mustWait(holder: object): boolean {
    return this.#total > this.#limit && this.#held.has(holder) && this.#held.keys().next().value !== holder;
  }

  /** Calls `wake` once, when `holder` may go on or has been released. */
  wait(holder: object, wake: () => void): void {
    this.#waiting.set(holder, wake);
  }

  release(holder: object): void {
    const bytes = this.#held.get(holder);
    if (bytes === undefined) return;
    this.#held.delete(holder);
    this.#total -= bytes;
    for (const [waiter, wake] of this.#waiting) {
      if (this.mustWait(waiter)) continue;
      this.#waiting.delete(waiter);
      wake();
    }
  }
}
