import { setTimeout as sleep } from 'node:timers/promises';
import { EMPTY, from, type Observable } from 'rxjs';
import type { Lease, Visit } from '../../operators/types/visit.js';
import { readState } from '../ledger/ledger.js';
import { needsUpkeep } from '../ledger/upkeep.js';
import type { Settings } from '../settings/settings.js';
import { FingerprintMap } from '../url/fingerprint-map.js';
import { Alarm } from './alarm.js';
import { clock } from './clock.js';
import { Handover } from './handover.js';
import { Journal, type JournalParts } from './journal.js';
import { Scheduler } from './scheduler.js';

/** Visits that may await their commit or their reader, beyond those in slots. */
const BACKLOG = 192;
/** 24 MB, for 1.6 million URLs. */
const SEEN_CACHE_SLOTS = 2 ** 21;
const GATHER_MS = 20;
const TICK_MS = 100;

/** The URLs still to be visited, as a pipeline sees them. */
export interface Frontier {
  /** Under a depth limit each page's links are stored, in case a shorter path to the page turns up. */
  readonly needsAllLinks: boolean;
  /** As many leases as there are free slots and ready URLs, which may be none. */
  lease(): Observable<Lease>;
  /** Emits when there may be more to lease although no visit has finished. */
  alarm(): Observable<void>;
  isNew(url: string, depth: number): boolean;
  finish(visit: Visit): void;
}

export interface FrontierParts extends JournalParts {
  settings: Settings;
  /** Nothing is queued, waiting, in flight or uncommitted, but for what a limit or a lost host leaves behind. */
  exhausted(): void;
  failed(error: unknown): void;
}

/** Joins the scheduler to the store: one loop commits and reads by turns, so that the two never race. */
export class StoredFrontier implements Frontier {
  readonly journal: Journal;
  readonly #parts: FrontierParts;
  readonly #scheduler: Scheduler;
  readonly #handover: Handover;
  readonly #alarm = new Alarm();
  readonly #seen = new FingerprintMap(SEEN_CACHE_SLOTS);
  #syncing: Promise<void> | undefined;
  #isStale = false;
  #ticker: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(parts: FrontierParts) {
    const { settings, store, gate } = parts;
    const wake = (): void => this.#alarm.ring();
    this.#parts = parts;
    this.journal = new Journal(parts, () => this.#sync());
    this.#scheduler = new Scheduler({ settings, store, gate, journal: this.journal, wake });
    this.#handover = new Handover(this.#scheduler, this.journal, store.crew);
  }

  get needsAllLinks(): boolean {
    return this.#parts.gate.limitsDepth;
  }

  get isAtPageLimit(): boolean {
    return this.journal.state.totals.visited >= this.#parts.settings.maxPages;
  }

  async start(): Promise<void> {
    const { store, outbox, failed } = this.#parts;
    outbox.onRoom = (): void => this.#alarm.ring();
    this.#ticker = setInterval(() => this.#tick(), TICK_MS);
    await store.crew?.join({ handOver: () => this.#handover.begin(), fail: failed });
    this.#sync();
  }

  lease(): Observable<Lease> {
    const leases = this.#scheduler.grant(this.#hasRoom);
    this.#alarm.silence();
    if (this.#wantsReading) this.#sync();
    return leases.length === 0 ? EMPTY : from(leases);
  }

  alarm(): Observable<void> {
    return this.#alarm.next();
  }

  isNew(url: string, depth: number): boolean {
    return this.#seen.lower(url, depth);
  }

  finish(visit: Visit): void {
    this.#scheduler.finish(visit);
  }

  /** Aborts the requests that are out, whose URLs stay queued, and commits the visits that have finished. */
  async stop(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#ticker);
    this.#scheduler.stop();
    this.#handover.abandon();
    await this.#syncing;
    if (this.journal.hasEntries) await this.journal.commit(false);
  }

  readonly #hasRoom = (): boolean => {
    const { outbox, settings } = this.#parts;
    const held = this.#scheduler.slots.size + this.journal.backlog + outbox.backlog;
    return held < settings.concurrency + BACKLOG && !outbox.isHeavy;
  };

  get #wantsHosts(): boolean {
    return this.#scheduler.pool.wantsHosts(this.journal.state, this.#scheduler.lanes.promising);
  }

  get #wantsReading(): boolean {
    return this.#scheduler.pool.hasLowQueues || this.#wantsHosts;
  }

  get #wantsCommit(): boolean {
    return this.journal.hasEntries || needsUpkeep(this.journal.state);
  }

  #tick(): void {
    this.#scheduler.reclaimSlots();
    this.#alarm.ring();
    if (this.#parts.store.crew === undefined) return;
    this.#isStale = true;
    this.#sync();
  }

  #sync(): void {
    if (this.#stopped) return;
    this.#syncing ??= this.#syncUntilIdle().catch(this.#parts.failed);
  }

  async #syncUntilIdle(): Promise<void> {
    const { pool } = this.#scheduler;
    do {
      await this.#gather();
      if (this.#isStale) await this.#catchUp();
      if (this.#wantsCommit && !this.#stopped) await this.#commit();
      this.#handover.advance();
      if (this.#isExhausted && !this.#stopped) this.#parts.exhausted();
      if (this.#wantsHosts && !this.#stopped) await pool.findHosts(this.journal.state);
      if (pool.hasLowQueues && !this.#stopped) await pool.refillQueues();
    } while (!this.#stopped && (this.#wantsCommit || this.#wantsReading));
    this.#syncing = undefined;
  }

  /** A commit has a fixed cost, so while no slot is waiting for its links, more visits are given time to join it. */
  async #gather(): Promise<void> {
    const deadline = clock() + GATHER_MS;
    await new Promise(setImmediate);
    while (this.#canWait && clock() < deadline) await sleep(1);
  }

  get #canWait(): boolean {
    const { backlog, state } = this.journal;
    const waiting = state.totals.queued - backlog - this.#scheduler.slots.size;
    return !this.#stopped && backlog < BACKLOG / 2 && waiting > this.#parts.settings.concurrency && !this.#wantsReading;
  }

  async #commit(): Promise<void> {
    const ledger = await this.journal.commit(true);
    this.#scheduler.pool.committed(ledger.hosts.changes, ledger.state);
    this.#scheduler.limitsChanged();
    this.#alarm.ring();
  }

  /** Learns what the other workers have done. */
  async #catchUp(): Promise<void> {
    this.#isStale = false;
    this.journal.state = await readState(this.#parts.store);
    this.#scheduler.pool.lookAgain();
    this.#scheduler.limitsChanged();
  }

  get #isExhausted(): boolean {
    const { state } = this.journal;
    if (needsUpkeep(state)) return false;
    return (this.isAtPageLimit && state.revisits === 0) || state.waitingHosts === state.leftHosts;
  }
}
