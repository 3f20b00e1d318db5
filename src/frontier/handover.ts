import { clock } from '../clock.js';
import type { Cluster } from '../store/store.js';
import type { CommitBatch } from './commit-batch.js';
import type { Host } from './hosts/host.js';
import type { Scheduler } from './scheduler.js';

/** How long the visits under way get to finish before they are aborted, for the next owner to repeat. */
const GRACE_MS = 2000;

/** Lets go of the hosts that pass to another worker, so that the two never have requests out at once. */
export class Handover {
  readonly #scheduler: Scheduler;
  readonly #commits: CommitBatch;
  readonly #cluster: Cluster | undefined;
  #waiting: (() => void)[] = [];
  #deadline = 0;
  #abandoned = false;

  constructor(scheduler: Scheduler, commits: CommitBatch, cluster: Cluster | undefined) {
    this.#scheduler = scheduler;
    this.#commits = commits;
    this.#cluster = cluster;
  }

  begin(): Promise<void> {
    if (this.#abandoned) return Promise.resolve();
    if (this.#waiting.length === 0) this.#deadline = clock() + GRACE_MS;
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Call it between commits. It ends a handover one call after the last host has gone, once that is committed. */
  advance(): void {
    if (this.#waiting.length === 0) return;
    const { pool, slots, judge } = this.#scheduler;
    const leaving = new Set([...pool.busy].filter(({ name }) => !this.#cluster?.owns(name)));
    if (leaving.size === 0) this.#done();
    // Slots, not `host.active`: side requests from other hosts' pages may go on for ever.
    const inUse = new Set<Host>();
    for (const slot of slots) {
      if (leaving.has(slot.host) && clock() > this.#deadline) this.#scheduler.revoke(slot);
      else inUse.add(slot.host);
    }
    for (const host of leaving) {
      judge.dismiss(host);
      if (inUse.has(host) || host.queue.out > 0) continue;
      this.#passOnPause(host);
      pool.retire(host);
    }
  }

  /** The worker is stopping, and all its hosts pass on. Call it before the last commit. */
  abandon(): void {
    this.#abandoned = true;
    if (this.#cluster !== undefined) for (const host of this.#scheduler.pool.busy) this.#passOnPause(host);
    this.#done();
  }

  #passOnPause(host: Host): void {
    if (host.nextStart > clock()) this.#commits.note(host, { pausedUntil: host.nextStart });
  }

  #done(): void {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }
}
