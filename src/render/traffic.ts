import type { BrowserRequest } from './protocol.js';

/** A request that has been answered this often is a poll, and the page is not waiting for it. */
const POLL_REPEATS = 3;
/** The tab never reports the end of some requests: a worker's, or one whose body the page does not read. */
const UNREPORTED_MS = 1000;
/** Timestamps and random numbers, which polls add to defeat caches. */
const NONCE = /\b1\d{12}\b|\b0\.\d{6,}/g;
const MAX_FOLLOWED = 5000;

function sameness({ method, url, postData = '' }: BrowserRequest): string {
  return `${method} ${url} ${postData}`.replace(NONCE, '');
}

/** Follows one page's requests, to tell when it is waiting for none. */
export class Traffic {
  /** Grows with each step of a request that the page waits for. */
  steps = 0;
  readonly #answered = new Map<string, number>();
  /** Begun in the tab and not yet finished there. */
  readonly #open = new Set<string>();
  #serving = 0;
  #lastStepAt = 0;
  #wake: (() => void) | undefined;
  #timer: NodeJS.Timeout | undefined;

  isPoll(request: BrowserRequest): boolean {
    return (this.#answered.get(sameness(request)) ?? 0) >= POLL_REPEATS;
  }

  began(id: string, request: BrowserRequest): void {
    if (!request.url.startsWith('http') || this.isPoll(request) || this.#open.size >= MAX_FOLLOWED) return;
    this.#open.add(id);
    this.#step();
  }

  finished(id: string): void {
    if (this.#open.delete(id)) this.#step();
  }

  /** Counts the time that a request spends with us. */
  async serve<Result>(request: BrowserRequest, answer: () => Promise<Result>): Promise<Result> {
    if (this.isPoll(request)) return answer();
    this.#serving++;
    this.#step();
    try {
      return await answer();
    } finally {
      const key = sameness(request);
      if (this.#answered.size < MAX_FOLLOWED) this.#answered.set(key, (this.#answered.get(key) ?? 0) + 1);
      this.#serving--;
      this.#step();
    }
  }

  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
      this.#check();
    });
  }

  stop(): void {
    this.#wake = undefined;
    clearTimeout(this.#timer);
  }

  #step(): void {
    this.steps++;
    this.#lastStepAt = performance.now();
    this.#check();
  }

  #check(): void {
    clearTimeout(this.#timer);
    if (this.#wake === undefined || this.#serving > 0) return;
    const graceMs = this.#open.size === 0 ? 0 : this.#lastStepAt + UNREPORTED_MS - performance.now();
    if (graceMs > 0) this.#timer = setTimeout(() => this.#check(), graceMs);
    else {
      this.#wake();
      this.#wake = undefined;
    }
  }
}
