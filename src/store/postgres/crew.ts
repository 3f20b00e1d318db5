import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../../log.js';
import type { Cluster } from '../store.js';
import { isPassing } from './failure.js';
import { type Holding, Holdings } from './holdings.js';
import type { Presence } from './presence.js';
import { LEASE_MS, type ShardQueue } from './shard-queue.js';
import { fairShare, SHARDS } from './shards.js';
import type { Transactions } from './transactions.js';

const BEAT_MS = 250;
const RENEW_EVERY_MS = 1000;
const LONGEST_LEASE_MS = 120_000;

type Member = Parameters<Cluster['join']>[0];

export interface CrewParts {
  presence: Presence;
  queue: ShardQueue;
  transactions: Transactions;
  log: Log;
}

/** Keeps this worker's leases alive, and its number of shards at a fair share. */
export class PostgresCrew implements Cluster {
  readonly member: string;
  readonly holdings: Holdings = new Holdings();
  readonly #parts: CrewParts;
  readonly #leaving = new AbortController();
  #hasPeers = false;
  #hasEntered = false;
  #leaseMs = LEASE_MS;
  #renewedAt = 0;
  #beating: Promise<void> | undefined;
  #balancing: Promise<void> | undefined;

  constructor(parts: CrewParts) {
    this.#parts = parts;
    this.member = parts.presence.member;
  }

  hasPeers(): boolean {
    return this.#hasPeers;
  }

  owns(host: string): boolean {
    return this.holdings.maySend(host);
  }

  /**
   * Wraps an update's work. A worker enters the crawl with the first that succeeds, under the crawl's lock,
   * so of several that start together exactly one finds no peers.
   */
  async entering<T>(work: () => Promise<T>): Promise<T> {
    if (this.#hasEntered) return work();
    const { presence } = this.#parts;
    this.#hasPeers = (await presence.roll()).present > 0;
    const result = await work();
    await presence.enter();
    return result;
  }

  /** The first update has been committed. */
  entered(): void {
    this.#hasEntered = true;
  }

  async join(member: Member): Promise<void> {
    this.#beating ??= this.#beatUntilLeaving(member);
  }

  /** Call it once no request is out and every visit is committed. */
  async leave(): Promise<void> {
    this.#leaving.abort();
    await this.#beating;
    await this.#balancing;
    await this.#release(this.holdings.closeAllBut(0));
    await this.#parts.queue.close();
  }

  async #beatUntilLeaving(member: Member): Promise<void> {
    const { signal } = this.#leaving;
    // The next beat tries again. If the database stays away, the store's own reads end the run.
    const failed = (error: unknown): void => {
      if (isPassing(error)) this.#parts.log.debug?.(error.message);
      else member.fail(error);
    };
    while (!signal.aborted) {
      const startedAt = performance.now();
      const share = await this.#beat().catch(failed);
      // Not awaited: leases must be renewed while a handover takes its time.
      if (share !== undefined && !signal.aborted) {
        this.#balancing ??= this.#balance(share, member)
          .catch(failed)
          .finally(() => {
            this.#balancing = undefined;
          });
      }
      await sleep(BEAT_MS, undefined, { signal }).catch(() => {});
      // Otherwise a page that blocks the process for longer than a lease would pass from worker to worker for ever.
      const beatMs = Math.ceil(performance.now() - startedAt);
      this.#leaseMs = Math.min(LONGEST_LEASE_MS, Math.max(this.#leaseMs, 2 * beatMs));
    }
  }

  /** Gives this worker's share. */
  async #beat(): Promise<number> {
    const { presence, queue } = this.#parts;
    await presence.enter();
    if (performance.now() > this.#renewedAt + RENEW_EVERY_MS) {
      await this.#renew(this.holdings.all);
      await queue.freeStalled();
      this.#renewedAt = performance.now();
    }
    return fairShare(await presence.roll());
  }

  async #renew(holdings: Holding[]): Promise<void> {
    if (holdings.length === 0) return;
    const until = Date.now() + this.#leaseMs;
    const lost = await this.#parts.queue.renew(holdings, this.#leaseMs);
    for (const holding of holdings) this.holdings.extend(holding, lost.includes(holding) ? 0 : until);
  }

  async #balance(share: number, member: Member): Promise<void> {
    const closed = this.holdings.closeAllBut(share);
    if (closed.length > 0) {
      await member.handOver();
      await this.#release(closed);
    }
    const taken = await this.#take(share - this.holdings.all.length);
    if (taken + closed.length > 0) this.#parts.log.info?.(`Serving ${this.holdings.all.length} of ${SHARDS} shards`);
  }

  async #take(wanted: number): Promise<number> {
    const { queue, transactions } = this.#parts;
    const taken: Holding[] = [];
    while (taken.length < wanted && !this.#leaving.signal.aborted) {
      const until = Date.now() + LEASE_MS;
      const claim = await queue.claim();
      if (claim === undefined) break;
      taken.push(this.holdings.add(claim, until));
    }
    if (taken.length === 0) return 0;
    await transactions.raiseFences(Object.fromEntries(taken.map(({ shard, number }) => [shard, number])));
    await this.#renew(taken);
    for (const holding of taken) holding.isOpen = true;
    return taken.length;
  }

  #release(holdings: Holding[]): Promise<void> {
    for (const holding of holdings) this.holdings.remove(holding);
    return this.#parts.queue.release(holdings);
  }
}
