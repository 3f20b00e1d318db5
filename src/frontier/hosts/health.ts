const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
const FIRST_GAP_MS = 20;
const WIDEST_GAP_MS = 10_000;
/** With a doubling for each refusal, a rate limit is touched about once in 35 requests. */
const NARROWING = 0.98;
/** So many URLs in a row that time out or are put off are the host's trouble, even while its canary answers. */
const UNSERVED_STREAK = 3;

/** When a request went out. Those of one round fail together, and count once. */
export interface Attempt {
  readonly startedAt: number;
  readonly round: number;
}

export interface Setback {
  reason: string;
  /** The host answered, with a refusal that may be a rate limit. */
  refused: boolean;
  retryAfterMs: number;
}

/** How hard one host may be pressed, from how it has answered. Pure: every time is a parameter. */
export class HostHealth {
  /** Requests at once. It grows by one for each page answered. */
  window = 1;
  round = 0;
  /** A URL that answered. If it fails too, the trouble is the host's and not a page's. */
  canary: string | undefined;
  /** The host itself is failing, so that failures cost its URLs nothing. */
  down = false;
  wantsProbe = false;
  /** The canary has answered, and no page has been tried since. */
  vouched = false;
  /** Its requests go unanswered, so it gets only slots that can be spared. */
  stalled = false;
  /** Undefined until it has answered in this run. */
  slowestMs: number | undefined;
  lastAnswerAt = 0;
  pausedUntil = 0;
  /** The last thing that went wrong. */
  reason = '';
  readonly #maxWindow: number;
  #troubleSince: number | undefined;
  #failedRounds = 0;
  #askedToWaitUntil = 0;
  #pauseMs = 0;
  #gapMs = 0;
  #lastStart = 0;
  #unserved = 0;
  #unservedSince = 0;

  constructor(maxWindow: number) {
    this.#maxWindow = maxWindow;
  }

  get failedRounds(): number {
    return this.#failedRounds;
  }

  /** Since when the host has served nothing. */
  get troubleSince(): number | undefined {
    return this.#unserved >= UNSERVED_STREAK ? this.#unservedSince : this.#troubleSince;
  }

  nextStart(delayMs: number): number {
    return Math.max(this.pausedUntil, this.#lastStart + Math.max(delayMs, this.#gapMs));
  }

  started(now: number): void {
    this.#lastStart = now;
  }

  /** Any request got an answer that shows the host at work. */
  heard(attempt: Attempt, now: number): void {
    this.slowestMs = Math.max(this.slowestMs ?? 0, now - attempt.startedAt);
    this.lastAnswerAt = now;
    if (attempt.round === this.round) this.recover();
    if (this.#unserved === 0) this.stalled = false;
  }

  /** A queued URL got its answer. */
  served(attempt: Attempt, now: number): void {
    if (attempt.round === this.round) {
      this.window = Math.min(this.#maxWindow, this.window + 1);
      this.#unserved = 0;
      this.vouched = false;
    }
    this.#gapMs = this.#gapMs < 1 ? 0 : this.#gapMs * NARROWING;
    this.heard(attempt, now);
  }

  /** The canary answered. After a refusal, the next page gets as long a rest as the canary had. */
  vouch(attempt: Attempt, now: number): void {
    if (!this.down && this.#failedRounds > 0) this.pausedUntil = now + this.#pauseMs;
    this.vouched = true;
    this.wantsProbe = false;
    this.heard(attempt, now);
  }

  recover(): void {
    this.down = false;
    this.#failedRounds = 0;
    this.#troubleSince = undefined;
  }

  /** A queued URL timed out or was put off. */
  unserved(reason: string, now: number): void {
    if (this.#unserved++ === 0) this.#unservedSince = now;
    this.reason = reason;
  }

  /** Pauses the host, for as long as it asks or for a doubling time. Tells whether that began a new round. */
  setBack(attempt: Attempt, { reason, refused, retryAfterMs }: Setback, now: number): boolean {
    this.reason = reason;
    this.#askedToWaitUntil = Math.max(this.#askedToWaitUntil, now + retryAfterMs);
    this.pausedUntil = Math.max(this.pausedUntil, this.#askedToWaitUntil);
    if (attempt.round !== this.round) return false;

    const followsAnswers = this.#troubleSince === undefined && !this.vouched;
    if (refused && followsAnswers) this.#gapMs = Math.min(WIDEST_GAP_MS, Math.max(FIRST_GAP_MS, this.#gapMs * 2));
    this.round++;
    this.window = 1;
    this.vouched = false;
    this.#troubleSince ??= now;
    this.#pauseMs = Math.max(retryAfterMs, Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.#failedRounds++));
    this.pausedUntil = Math.max(this.pausedUntil, now + this.#pauseMs);
    return true;
  }

  /** Whether to give up. If not, shortens a pause of our own making so that a last try falls within the patience. */
  exhausts(patienceMs: number, now: number): boolean {
    const deadline = (this.troubleSince ?? now) + patienceMs;
    if (now > deadline || this.#askedToWaitUntil > Math.max(now, deadline)) return true;
    this.pausedUntil = Math.min(this.pausedUntil, deadline);
    return false;
  }
}
