import type { CrawlError } from '../../../operators/types/record.js';
import type { RobotsRules } from '../task.js';

const MINUTE_MS = 60_000;
const RULES_LAST_MS = 24 * 60 * MINUTE_MS;
const OLD_RULES_LAST_MS = 60 * MINUTE_MS;
const CLOSURE_LASTS_MS = 10 * MINUTE_MS;

/** An origin that could not be reached at all, or whose robots.txt could not: its URLs fail with no request. */
export interface Closure {
  error: CrawlError;
  tries: number;
}

interface Origin {
  rules?: RobotsRules | undefined;
  closure?: Closure | undefined;
  until: number;
  /** robots.txt was forbidden, which allows everything, but may have been part of a ban. */
  doubtful?: boolean;
  strikes: number;
}

/** What is known of a host's two origins, http and https, each with a robots.txt of its own. */
export class HostAccess {
  crawlDelayMs = 0;
  readonly #http: Origin = { until: 0, strikes: 0 };
  readonly #https: Origin = { until: 0, strikes: 0 };

  /** Bytes that the rules hold. */
  get size(): number {
    return (this.#http.rules?.size ?? 0) + (this.#https.rules?.size ?? 0);
  }

  rules(url: string, now: number): RobotsRules | undefined {
    const origin = this.#originOf(url);
    return now < origin.until ? origin.rules : undefined;
  }

  closure(url: string, now: number): Closure | undefined {
    const origin = this.#originOf(url);
    return now < origin.until ? origin.closure : undefined;
  }

  open(url: string, rules: RobotsRules, doubtful: boolean, now: number): void {
    Object.assign(this.#originOf(url), { rules, doubtful, closure: undefined, strikes: 0, until: now + RULES_LAST_MS });
    this.crawlDelayMs = Math.max(this.#http.rules?.crawlDelayMs ?? 0, this.#https.rules?.crawlDelayMs ?? 0);
  }

  /** Goes on under the expired rules, if there are any, as RFC 9309 allows while the file is unreachable. */
  keepOldRules(url: string, now: number): boolean {
    const origin = this.#originOf(url);
    if (origin.rules !== undefined) origin.until = now + OLD_RULES_LAST_MS;
    return origin.rules !== undefined;
  }

  forgetDoubtfulRules(): void {
    for (const origin of [this.#http, this.#https]) if (origin.doubtful) origin.until = 0;
  }

  /** Counts failed attempts to reach an origin, and gives their number so far. */
  strike(url: string, attempts: number): number {
    const origin = this.#originOf(url);
    origin.strikes += attempts;
    return origin.strikes;
  }

  close(url: string, closure: Closure, now: number): void {
    Object.assign(this.#originOf(url), { closure, strikes: 0, until: now + CLOSURE_LASTS_MS });
  }

  #originOf(url: string): Origin {
    return url.startsWith('https') ? this.#https : this.#http;
  }
}
