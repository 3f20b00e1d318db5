const WITNESSES = 8;
/** Time for the crawl's own traffic to settle a doubt before a request is spent on it. */
const FIRST_CHECK_MS = 100;
const LONGEST_CHECK_MS = 5000;

/** Tells our own network's failure from a host's. Pure: every time is a parameter. */
export class Network {
  /** A running mean of how long answers take. */
  typicalMs = 0;
  /** When the latest request that got an answer went out. */
  #workedAt: number | undefined;
  /** By host, a URL that answered. */
  readonly #witnesses = new Map<string, string>();
  /** Hosts that used to answer, and have failed since the last answer from anywhere. */
  readonly #failing = new Set<string>();
  #doubtedAt = 0;
  #checkAt = Number.POSITIVE_INFINITY;
  #checkAfterMs = FIRST_CHECK_MS;

  answered(host: string, url: string, startedAt: number, now: number): void {
    this.typicalMs += (now - startedAt - this.typicalMs) / 16;
    this.#workedAt = Math.max(this.#workedAt ?? 0, startedAt);
    if (this.#failing.size > 0) this.#failing.clear();
    if (startedAt > this.#doubtedAt) {
      this.#checkAt = Number.POSITIVE_INFINITY;
      this.#checkAfterMs = FIRST_CHECK_MS;
    }
    if (this.#witnesses.has(host)) return;
    this.#witnesses.set(host, url);
    if (this.#witnesses.size > WITNESSES) this.#witnesses.delete(this.#witnesses.keys().next().value as string);
  }

  /** A host has been out of reach from `since` on. */
  lost(host: string, usedToAnswer: boolean, since: number, now: number): void {
    this.#witnesses.delete(host);
    if (usedToAnswer) this.#failing.add(host);
    if (this.workedSince(since)) return;
    this.#doubtedAt = Math.max(this.#doubtedAt, since);
    this.#checkAt = Math.min(this.#checkAt, now + this.#checkAfterMs);
  }

  /** True also where nothing has ever answered, and so there is nothing to compare with. */
  workedSince(time: number): boolean {
    return this.#workedAt === undefined || this.#workedAt > time;
  }

  isDownSince(time: number): boolean {
    return this.#failing.size >= 2 && !this.workedSince(time);
  }

  /** When to ask a host that answered before whether it still does. */
  get checkAt(): number {
    return this.#witnesses.size === 0 ? Number.POSITIVE_INFINITY : this.#checkAt;
  }

  /** The URL to ask now. Witnesses take turns. */
  takeWitness(): string {
    const [host, url] = this.#witnesses.entries().next().value as [string, string];
    this.#witnesses.delete(host);
    this.#witnesses.set(host, url);
    this.#checkAt = Number.POSITIVE_INFINITY;
    return url;
  }

  witnessFailed(host: string, now: number): void {
    this.#failing.add(host);
    this.#checkAfterMs = Math.min(LONGEST_CHECK_MS, this.#checkAfterMs * 2);
    if (!this.workedSince(this.#doubtedAt)) this.#checkAt = now + this.#checkAfterMs;
  }
}
