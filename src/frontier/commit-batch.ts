import pLimit, { type LimitFunction } from 'p-limit';
import type { Store, Update } from '../store/store.js';
import type { Host } from './hosts/host.js';
import type { HostQueue } from './hosts/queue.js';
import type { Slot } from './slot.js';
import type { HostNote } from './state/host-rows.js';
import { maintain, needsMaintenance } from './state/maintenance.js';
import { applyOutcomes, type Outcome } from './state/outcomes.js';
import type { QueuedRequest } from './state/queue.js';
import type { State } from './state/schema.js';
import { type Delivery, Transaction } from './state/transaction.js';
import type { UrlFilter } from './state/url-filter.js';

/** Where committed records wait for their reader. */
export interface RecordOutlet {
  readonly backlog: number;
  /** The waiting records hold too much memory for more to be made. */
  readonly isHeavy: boolean;
  /** Set by the frontier, and called when the backlog shrinks. */
  onRoom: () => void;
  add(deliveries: readonly Delivery[]): void;
  saveCheckpoint(update: Update): void;
}

export interface CommitBatchParts {
  store: Store;
  filter: UrlFilter;
  outbox: RecordOutlet;
  state: State;
  committed(tx: Transaction): void;
}

interface Pending {
  host: Host;
  /** The queue that the request came from: a host that was retired meanwhile has another. */
  queue: HostQueue;
  outcome: Outcome;
  slot: Slot | undefined;
}

/** Gathers the outcomes that await their commit, and commits them together. */
export class CommitBatch {
  /** As of the last commit. */
  state: State;
  /** Jobs taken and not yet committed that may count toward the page limit. */
  booked = 0;
  /** Outcomes that are waiting or being committed. */
  backlog = 0;
  readonly exclusive: LimitFunction = pLimit(1);
  onAmended: (tx: Transaction) => void = () => {};
  readonly #parts: CommitBatchParts;
  readonly #added: () => void;
  #pending: Pending[] = [];
  #notes = new Map<string, HostNote>();

  constructor(parts: CommitBatchParts, added: () => void) {
    this.#parts = parts;
    this.state = parts.state;
    this.#added = added;
  }

  get hasEntries(): boolean {
    return this.#pending.length > 0 || this.#notes.size > 0;
  }

  book(host: Host, request: QueuedRequest, change: 1 | -1 = 1): void {
    if (request.revisit) return;
    this.booked += change;
    host.booked += change;
  }

  unbook(host: Host, request: QueuedRequest): void {
    this.book(host, request, -1);
  }

  add(host: Host, outcome: Outcome, slot: Slot | undefined): void {
    this.#pending.push({ host, queue: host.queue, outcome, slot });
    this.backlog++;
    // Only a page is stored as the canary: robots.txt may answer while every page is refused.
    if (!host.hasStoredCanary && outcome.kind === 'visited' && outcome.result.record.outcome === 'ok') {
      host.hasStoredCanary = true;
      this.note(host, { canary: outcome.request.url });
    }
    this.#added();
  }

  leave(host: Host): void {
    if (host.hasLeft) return;
    host.hasLeft = true;
    this.note(host, { leave: host.leaving });
  }

  note(host: Host, note: HostNote): void {
    this.#notes.set(host.name, { ...this.#notes.get(host.name), ...note });
    this.#added();
  }

  async commit(withMaintenance: boolean): Promise<Transaction> {
    const pending = this.#pending;
    const notes = this.#notes;
    const outcomes = pending.map(({ outcome }) => outcome);
    this.#pending = [];
    this.#notes = new Map();

    const tx = await this.#apply(async (books) => {
      if (withMaintenance && needsMaintenance(books.state)) await maintain(books);
      await applyOutcomes(books, outcomes);
      for (const [name, note] of notes) if (books.update.owns(name)) Object.assign(books.hosts.change(name), note);
      // So that a host's count is read again even where its outcome was thrown away.
      for (const { host } of pending) books.hosts.change(host.name);
    });

    for (const { host, queue, outcome, slot } of pending) {
      slot?.release();
      queue.release(outcome.request);
      this.unbook(host, outcome.request);
    }
    this.backlog -= pending.length;
    return tx;
  }

  /** Commits any change to the books, along with how far the reader has got, and passes on the new records. */
  amend(work: (tx: Transaction) => Promise<void> | void): Promise<Transaction> {
    return this.exclusive(async () => {
      const tx = await this.#apply(work);
      this.onAmended(tx);
      return tx;
    });
  }

  async #apply(work: (tx: Transaction) => Promise<void> | void): Promise<Transaction> {
    const { store, filter, outbox, committed } = this.#parts;
    const tx = await Transaction.commit(store, filter, async (books) => {
      await work(books);
      outbox.saveCheckpoint(books.update);
    });
    this.state = tx.state;
    committed(tx);
    outbox.add(tx.deliveries);
    return tx;
  }
}
