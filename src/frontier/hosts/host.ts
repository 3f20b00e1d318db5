import type { Settings } from '../../options/settings.js';
import type { Slot } from '../slot.js';
import type { HostNote } from '../state/host-rows.js';
import type { Completion } from '../task.js';
import { HostAccess } from './access.js';
import { HostHealth } from './health.js';
import { HostQueue } from './queue.js';

/** A failed visit that waits to learn whether the fault was its URL's or its host's. */
export interface Suspect {
  slot: Slot;
  visit: Completion;
  at: number;
}

/** Everything in memory about one host. */
export class Host {
  readonly name: string;
  queue: HostQueue;
  readonly health: HostHealth;
  readonly access: HostAccess = new HostAccess();
  suspects: Suspect[] = [];
  /** Requests out. */
  active = 0;
  /** Side requests that are out or waiting. */
  visitors = 0;
  /** A request for robots.txt or the canary is out, and its answer decides what comes next. */
  onErrand = false;
  /** URLs visited, as of the last commit. */
  pages = 0;
  /** Jobs taken since, which may add to `pages`. */
  booked = 0;
  /** Set once this run is to serve it no more. */
  leaving: HostNote['leave'];
  /** Whether the store has been told that it is leaving. */
  hasLeft = false;
  hasStoredCanary = false;
  /** Whether it stands in one of the scheduler's lanes. */
  inLane = false;
  timer: NodeJS.Timeout | undefined;
  timerAt = 0;
  readonly #settings: Settings;

  constructor(name: string, settings: Settings) {
    this.name = name;
    this.queue = new HostQueue(name);
    this.health = new HostHealth(settings.perHost);
    this.#settings = settings;
  }

  /** When its pace next allows a request of any kind. */
  get nextStart(): number {
    return this.health.nextStart(Math.max(this.#settings.delayMs, this.access.crawlDelayMs));
  }

  get isQuiet(): boolean {
    return this.active === 0 && this.visitors === 0 && this.queue.out === 0;
  }

  /** Forgets its requests, and keeps its robots.txt and its pace. */
  clear(): void {
    clearTimeout(this.timer);
    this.timer = this.leaving = undefined;
    this.hasLeft = this.health.wantsProbe = false;
    this.suspects = [];
    this.queue = new HostQueue(this.name);
  }

  /** When it will have something for a free slot. Infinity if that depends on an answer or on the store. */
  readyAt(now: number): number {
    const { health, queue } = this;
    const window = health.wantsProbe ? this.#settings.perHost : health.window;
    if (this.leaving !== undefined || this.onErrand || this.active >= window) return Number.POSITIVE_INFINITY;
    const dueAt = health.wantsProbe || queue.peek(now) !== undefined ? now : queue.nextRetryAt;
    return Math.max(dueAt, this.nextStart);
  }
}
