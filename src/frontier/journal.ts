import type { Job } from '../../operators/types/visit.js';
import type { HostNote } from '../ledger/host-book.js';
import { Ledger } from '../ledger/ledger.js';
import type { State } from '../ledger/schema.js';
import { type Outcome, settle } from '../ledger/settle.js';
import { needsUpkeep, upkeep } from '../ledger/upkeep.js';
import type { Outbox } from '../output/outbox.js';
import type { Store } from '../store/store.js';
import type { Gate } from './gate.js';
import type { Host } from './host.js';
import type { HostQueue } from './host-queue.js';
import type { Slot } from './slot.js';

export interface JournalParts {
  store: Store;
  gate: Gate;
  outbox: Outbox;
  state: State;
  committed(ledger: Ledger): void;
}

interface Pending {
  host: Host;
  /** The queue that the job came from: a host that was retired meanwhile has another. */
  queue: HostQueue;
  outcome: Outcome;
  slot: Slot | undefined;
}

/** Gathers the outcomes that await their commit, and commits them together. */
export class Journal {
  /** As of the last commit. */
  state: State;
  /** Jobs taken and not yet committed that may count toward the page limit. */
  booked = 0;
  /** Outcomes that are waiting or being committed. */
  backlog = 0;
  readonly #parts: JournalParts;
  readonly #added: () => void;
  #pending: Pending[] = [];
  #notes = new Map<string, HostNote>();

  constructor(parts: JournalParts, added: () => void) {
    this.#parts = parts;
    this.state = parts.state;
    this.#added = added;
  }

  get hasEntries(): boolean {
    return this.#pending.length > 0 || this.#notes.size > 0;
  }

  book(host: Host, job: Job, change: 1 | -1 = 1): void {
    if (job.revisit) return;
    this.booked += change;
    host.booked += change;
  }

  unbook(host: Host, job: Job): void {
    this.book(host, job, -1);
  }

  add(host: Host, outcome: Outcome, slot: Slot | undefined): void {
    // All of a page's links matter only where a shorter path may turn up. What waits here is copied by each GC.
    if (outcome.kind === 'visited' && !this.#parts.gate.limitsDepth) outcome.filing.links = undefined;
    this.#pending.push({ host, queue: host.queue, outcome, slot });
    this.backlog++;
    // Only a page is stored as the canary: robots.txt may answer while every page is refused.
    if (!host.hasStoredCanary && outcome.kind === 'visited' && outcome.filing.record.outcome === 'ok') {
      host.hasStoredCanary = true;
      this.note(host, { canary: outcome.job.url });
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

  async commit(withUpkeep: boolean): Promise<Ledger> {
    const pending = this.#pending;
    const notes = this.#notes;
    const outcomes = pending.map(({ outcome }) => outcome);
    this.#pending = [];
    this.#notes = new Map();

    const ledger = await this.amend(async (books) => {
      if (withUpkeep && needsUpkeep(books.state)) await upkeep(books);
      await settle(books, outcomes);
      for (const [name, note] of notes) if (books.update.owns(name)) Object.assign(books.hosts.change(name), note);
      // So that a host's count is read again even where its outcome was thrown away.
      for (const { host } of pending) books.hosts.change(host.name);
    });

    for (const { host, queue, outcome, slot } of pending) {
      slot?.release();
      queue.release(outcome.job);
      this.unbook(host, outcome.job);
    }
    this.backlog -= pending.length;
    return ledger;
  }

  /** Commits any change to the books, along with how far the reader has got, and passes on the new records. */
  async amend(work: (ledger: Ledger) => Promise<void> | void): Promise<Ledger> {
    const { store, gate, outbox, committed } = this.#parts;
    const ledger = await Ledger.commit(store, gate, async (books) => {
      await work(books);
      outbox.saveBookmark(books.update);
    });
    this.state = ledger.state;
    committed(ledger);
    outbox.add(ledger.deliveries);
    return ledger;
  }
}
