const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
const FIRST_GAP_MS = 20;
const WIDEST_GAP_MS = 10_000;
/** With a doubling for each refusal, a rate limit is touched about once in 35 requests. */
const NARROWING = 0.98;

/** How hard a host, or a failing path on it, may be pressed. Pure: every time is a parameter. */
export class Pace {
  /** Requests at once. It grows by one for each page served, and a back-off resets it. */
  window: number;
  /** Counts back-offs. Requests that went out in one epoch fail together, and cause one back-off between them. */
  epoch = 0;
  /** Back-offs since the last answer. */
  backOffs = 0;
  /** The first of those back-offs. */
  failingSince: number | undefined;
  pausedUntil = 0;
  /** The part of the pause that a Retry-After asked for, and that may not be cut short. */
  askedToWaitUntil = 0;
  readonly #maxWindow: number;
  #pauseMs = 0;
  #gapMs = 0;
  #lastStart = Number.NEGATIVE_INFINITY;

  constructor(maxWindow: number, window = 1) {
    this.#maxWindow = maxWindow;
    this.window = window;
  }

  nextStart(delayMs: number): number {
    return Math.max(this.pausedUntil, this.#lastStart + Math.max(delayMs, this.#gapMs));
  }

  started(now: number): void {
    this.#lastStart = now;
  }

  /** A queued URL that went out in `epoch` got its answer. */
  served(epoch: number): void {
    if (epoch === this.epoch) this.window = Math.min(this.#maxWindow, this.window + 1);
    this.#gapMs = this.#gapMs < 1 ? 0 : this.#gapMs * NARROWING;
  }

  recover(): void {
    this.backOffs = 0;
    this.failingSince = undefined;
  }

  /** Pauses for as long as the host asks, or for a doubling time. Tells whether that began a new epoch. */
  backOff(epoch: number, retryAfterMs: number, now: number): boolean {
    this.askedToWaitUntil = Math.max(this.askedToWaitUntil, now + retryAfterMs);
    this.pausedUntil = Math.max(this.pausedUntil, this.askedToWaitUntil);
    if (epoch !== this.epoch) return false;
    this.epoch++;
    this.window = 1;
    this.failingSince ??= now;
    this.#pauseMs = Math.max(retryAfterMs, Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.backOffs++));
    this.pausedUntil = Math.max(this.pausedUntil, now + this.#pauseMs);
    return true;
  }

  /** Pauses once more for as long as the last time. */
  repeatPause(now: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, now + this.#pauseMs);
  }

  widenGap(): void {
    this.#gapMs = Math.min(WIDEST_GAP_MS, Math.max(FIRST_GAP_MS, this.#gapMs * 2));
  }

  /** Takes back some widenings, for refusals that turned out not to be about the pace. */
  narrowGap(times: number): void {
    this.#gapMs /= 2 ** times;
    if (this.#gapMs < FIRST_GAP_MS) this.#gapMs = 0;
  }

  /** Whether another attempt can be made by `deadline`. If so, cuts a pause of our own making to end by then. */
  fitsAttemptBy(deadline: number, now: number): boolean {
    if (now > deadline || this.askedToWaitUntil > Math.max(now, deadline)) return false;
    this.pausedUntil = Math.min(this.pausedUntil, deadline);
    return true;
  }
}
