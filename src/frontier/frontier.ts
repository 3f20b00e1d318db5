import { setTimeout as sleep } from 'node:timers/promises';
import type { Observable } from 'rxjs';
import { clock } from '../clock.js';
import type { Settings } from '../options/settings.js';
import { Alarm } from './alarm.js';
import { CommitBatch, type CommitBatchParts } from './commit-batch.js';
import { Handover } from './handover.js';
import { Scheduler } from './scheduler.js';
import type { Slot } from './slot.js';
import { needsMaintenance } from './state/maintenance.js';
import { readState } from './state/transaction.js';
import type { Completion } from './task.js';

/** Visits that may await their commit or their reader, beyond those in slots. */
const BACKLOG = 192;
const GATHER_MS = 20;
const TICK_MS = 100;

export type FetchInternal = (slot: Slot) => Promise<Completion>;

export interface FrontierParts extends CommitBatchParts {
  settings: Settings;
  /** Nothing is queued, waiting, in flight or uncommitted, but for what a limit or a lost host leaves behind. */
  exhausted(): void;
  failed(error: unknown): void;
}

/** Joins the scheduler to the store: one loop commits and reads by turns, so that the two never race. */
export class StoredFrontier {
  readonly commits: CommitBatch;
  readonly #parts: FrontierParts;
  readonly #scheduler: Scheduler;
  readonly #handover: Handover;
  readonly #alarm = new Alarm();
  #fetchInternal: FetchInternal | undefined;
  #syncing: Promise<void> | undefined;
  #isStale = false;
  #ticker: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(parts: FrontierParts) {
    const { settings, store, filter } = parts;
    const wake = (): void => this.#alarm.ring();
    this.#parts = parts;
    this.commits = new CommitBatch(parts, () => this.#sync());
    this.#scheduler = new Scheduler({ settings, store, filter, commits: this.commits, wake });
    this.#handover = new Handover(this.#scheduler, this.commits, store.cluster);
  }

  get isAtPageLimit(): boolean {
    return this.commits.state.totals.visited >= this.#parts.settings.maxPages;
  }

  async start(fetchInternal: FetchInternal): Promise<void> {
    this.#fetchInternal = fetchInternal;
    const { store, outbox, failed } = this.#parts;
    outbox.onRoom = (): void => this.#alarm.ring();
    this.commits.onAmended = (tx): void => {
      if (this.#stopped) return;
      this.#scheduler.pool.committed(tx.hosts.changes, tx.state);
      this.#sync();
    };
    this.#ticker = setInterval(() => this.#tick(), TICK_MS);
    await store.cluster?.join({ handOver: () => this.#handover.begin(), fail: failed });
    this.#sync();
  }

  /** Fills the free slots, and gives those that are for pages. Internal requests are made here. */
  lease(): Slot[] {
    const slots = this.#scheduler.grant(this.#hasRoom);
    this.#alarm.silence();
    if (this.#wantsReading) this.#sync();
    for (const slot of slots) if (slot.task.kind !== 'page') this.#runInternal(slot).catch(this.#parts.failed);
    return slots.filter(({ task }) => task.kind === 'page');
  }

  async #runInternal(slot: Slot): Promise<void> {
    this.finish(slot, await (this.#fetchInternal as FetchInternal)(slot));
    this.#alarm.ring();
  }

  alarm(): Observable<void> {
    return this.#alarm.next();
  }

  finish(slot: Slot, completion: Completion): void {
    this.#scheduler.finish(slot, completion);
  }

  /** Aborts the requests that are out, whose URLs stay queued, and commits the visits that have finished. */
  async stop(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#ticker);
    this.#scheduler.stop();
    this.#handover.abandon();
    await this.#syncing;
    if (this.commits.hasEntries) await this.commits.exclusive(() => this.commits.commit(false));
  }

  readonly #hasRoom = (): boolean => {
    const { outbox, settings } = this.#parts;
    const held = this.#scheduler.slots.size + this.commits.backlog + outbox.backlog;
    return held < settings.concurrency + BACKLOG && !outbox.isHeavy;
  };

  get #wantsHosts(): boolean {
    return this.#scheduler.pool.wantsHosts(this.commits.state, this.#scheduler.lanes.promising);
  }

  get #wantsReading(): boolean {
    return this.#scheduler.pool.hasLowQueues || this.#wantsHosts;
  }

  get #wantsCommit(): boolean {
    return this.commits.hasEntries || needsMaintenance(this.commits.state);
  }

  #tick(): void {
    this.#scheduler.reclaimSlots();
    this.#alarm.ring();
    if (this.#parts.store.cluster === undefined) return;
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
      await this.commits.exclusive(async () => {
        if (this.#isStale) await this.#catchUp();
        if (this.#wantsCommit && !this.#stopped) await this.#commit();
        this.#handover.advance();
        if (this.#isExhausted && !this.#stopped) this.#parts.exhausted();
        if (this.#wantsHosts && !this.#stopped) await pool.findHosts(this.commits.state);
        if (pool.hasLowQueues && !this.#stopped) await pool.refillQueues();
      });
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
    const { backlog, state } = this.commits;
    const waiting = state.totals.queued - backlog - this.#scheduler.slots.size;
    return !this.#stopped && backlog < BACKLOG / 2 && waiting > this.#parts.settings.concurrency && !this.#wantsReading;
  }

  async #commit(): Promise<void> {
    const tx = await this.commits.commit(true);
    this.#scheduler.pool.committed(tx.hosts.changes, tx.state);
    this.#scheduler.limitsChanged();
    this.#alarm.ring();
  }

  /** Learns what the other workers have done. */
  async #catchUp(): Promise<void> {
    this.#isStale = false;
    this.commits.state = await readState(this.#parts.store);
    this.#scheduler.pool.lookAgain();
    this.#scheduler.limitsChanged();
  }

  get #isExhausted(): boolean {
    const { state } = this.commits;
    if (needsMaintenance(state)) return false;
    return (this.isAtPageLimit && state.revisits === 0) || state.waitingHosts === state.leftHosts;
  }
}
