import type { Claim } from './shard-queue.js';
import { shardOf } from './shards.js';
import type { Fences } from './transactions.js';

/** BullMQ times a lease by the workers' own clocks, which may differ by this much. */
const SKEW_MS = 1000;

export interface Holding extends Claim {
  /** When the lease runs out, by the wall clock, which unlike the others goes on while a machine sleeps. */
  until: number;
  /** From when its fence is up until it starts to be handed over. Never true a second time. */
  isOpen: boolean;
}

/** The shards that this worker holds, and which of them it may serve at this moment. */
export class Holdings {
  readonly #byShard = new Map<number, Holding>();

  get all(): Holding[] {
    return [...this.#byShard.values()];
  }

  add(claim: Claim, until: number): Holding {
    const holding = { ...claim, until, isOpen: false };
    this.#byShard.set(claim.shard, holding);
    return holding;
  }

  remove({ shard }: Holding): void {
    this.#byShard.delete(shard);
  }

  /** One that had lapsed stays closed: the scheduler has passed over its hosts, and must take them in afresh. */
  extend(holding: Holding, until: number): void {
    holding.isOpen = isServed(holding);
    holding.until = until;
  }

  maySend(host: string): boolean {
    const holding = this.#byShard.get(shardOf(host));
    return holding !== undefined && isServed(holding);
  }

  mayCommit(host: string, fences: Fences): boolean {
    const holding = this.#byShard.get(shardOf(host));
    return holding !== undefined && holding.number === fences[holding.shard];
  }

  /** Closes, and gives, those that cannot be served and those beyond `share`. */
  closeAllBut(share: number): Holding[] {
    const kept = new Set(this.all.filter(isServed).slice(0, share));
    const closed = this.all.filter((holding) => !kept.has(holding));
    for (const holding of closed) holding.isOpen = false;
    return closed;
  }
}

function isServed({ isOpen, until }: Holding): boolean {
  return isOpen && Date.now() < until - SKEW_MS;
}
