export interface Watched {
  /** Told how much time has passed since the last call. */
  tick(elapsedMs: number): void;
}

const TICKS_PER_TIMEOUT = 25;
const SHORTEST_TICK_MS = 4;
const LONGEST_TICK_MS = 200;

/** One timer for all requests under way, so that a request neither makes a timer nor reads the clock. */
export class Watchdog<Item extends Watched> {
  readonly watched: Set<Item> = new Set();
  readonly #tickMs: number;
  #timer: NodeJS.Timeout | undefined;
  #lastTick = 0;

  constructor(timeoutMs: number) {
    this.#tickMs = Math.min(Math.max(timeoutMs / TICKS_PER_TIMEOUT, SHORTEST_TICK_MS), LONGEST_TICK_MS);
  }

  watch(item: Item): void {
    this.watched.add(item);
    if (this.#timer !== undefined) return;
    this.#lastTick = performance.now();
    this.#timer = setInterval(() => this.#tick(), this.#tickMs);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #tick(): void {
    const now = performance.now();
    // While this process was blocked or asleep it was not listening, so that time is not the server's silence.
    const elapsedMs = Math.min(now - this.#lastTick, 5 * this.#tickMs);
    this.#lastTick = now;
    for (const item of this.watched) item.tick(elapsedMs);
    if (this.watched.size === 0) this.stop();
  }
}
