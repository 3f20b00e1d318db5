/** A page's allowance of time. It stands still while the page is kept waiting by our own politeness. */
export class Deadline {
  readonly #onExpiry: () => void;
  #leftMs: number;
  #since = 0;
  #holds = 0;
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(allowanceMs: number, onExpiry: () => void) {
    this.#leftMs = allowanceMs;
    this.#onExpiry = onExpiry;
    this.#run();
  }

  /** Gives the function that lets go, which may be called more than once. */
  hold(): () => void {
    if (this.#holds++ === 0) {
      clearTimeout(this.#timer);
      this.#leftMs -= performance.now() - this.#since;
    }
    let held = true;
    return (): void => {
      if (held && --this.#holds === 0) this.#run();
      held = false;
    };
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #run(): void {
    if (this.#stopped) return;
    this.#since = performance.now();
    this.#timer = setTimeout(
      () => {
        this.stop();
        this.#onExpiry();
      },
      Math.max(0, this.#leftMs),
    );
  }
}

/** What `work` gives, or undefined if it takes too long. */
export function within<Result>(limitMs: number, work: Promise<Result>): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), limitMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
