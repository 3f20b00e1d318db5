import type { Crew } from '../store/store.js';
import { clock } from './clock.js';
import type { Host } from './host.js';
import type { Journal } from './journal.js';
import type { Scheduler } from './scheduler.js';

/** How long the visits under way get to finish before they are aborted, for the next owner to repeat. */
const GRACE_MS = 2000;

/** Lets go of the hosts that pass to another worker, so that the two never have requests out at once. */
export class Handover {
  readonly #scheduler: Scheduler;
  readonly #journal: Journal;
  readonly #crew: Crew | undefined;
  #waiting: (() => void)[] = [];
  #deadline = 0;
  #abandoned = false;

  constructor(scheduler: Scheduler, journal: Journal, crew: Crew | undefined) {
    this.#scheduler = scheduler;
    this.#journal = journal;
    this.#crew = crew;
  }

  begin(): Promise<void> {
    if (this.#abandoned) return Promise.resolve();
    if (this.#waiting.length === 0) this.#deadline = clock() + GRACE_MS;
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Call it between commits. */
  advance(): void {
    if (this.#waiting.length === 0) return;
    const leaving = new Set([...this.#scheduler.pool.busy].filter(({ name }) => !this.#crew?.owns(name)));
    if (leaving.size === 0) this.#done();
    for (const slot of this.#scheduler.slots) {
      if (leaving.has(slot.host) && clock() > this.#deadline) this.#scheduler.revoke(slot);
    }
    for (const host of leaving) this.#release(host);
  }

  abandon(): void {
    this.#abandoned = true;
    this.#done();
  }

  #release(host: Host): void {
    this.#scheduler.judge.dismiss(host);
    if (host.active > 0 || host.queue.out > 0) return;
    if (host.nextStart > clock()) this.#journal.note(host, { pausedUntil: host.nextStart });
    this.#scheduler.pool.retire(host);
  }

  #done(): void {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }
}
