import type { Reply } from '../http/types.js';
import type { Outcome } from './state/outcomes.js';
import type { QueuedRequest } from './state/queue.js';

/** What a slot is used for: a page, or an internal request, which no pipeline sees. */
export type Task =
  | { kind: 'page'; url: string; request: QueuedRequest }
  | { kind: 'sitemap'; url: string; request: QueuedRequest; declared: readonly string[] | undefined }
  /** A health check asks whether a host still answers, and a connectivity probe whether our own network works. */
  | { kind: 'robots' | 'health-check' | 'connectivity-probe'; url: string };

/** How a task ended. */
export interface Completion {
  /** The server's own reply, which the retry policy goes by. Absent where no request was sent. */
  reply?: Reply | undefined;
  /** For a queued request: what to commit, unless it is to be tried again. */
  outcome?: Outcome | undefined;
  /** For robots.txt. Absent where the file is unreachable, which is not permission. */
  robots?: RobotsRules | undefined;
}

/** What one robots.txt asks of this crawler, by RFC 9309. */
export interface RobotsRules {
  /** `target` is the `/path?query` of a canonical URL. */
  allows(target: string): boolean;
  readonly crawlDelayMs: number;
  /** As written, so possibly relative. */
  readonly sitemaps: readonly string[];
  /** Roughly how many bytes this object retains. */
  readonly size: number;
}
