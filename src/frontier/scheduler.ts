import type { Exchange, HttpRequest, Reply } from '../../operators/types/http.js';
import type { Job, Task, Visit } from '../../operators/types/visit.js';
import type { Outcome } from '../ledger/settle.js';
import type { Settings } from '../settings/settings.js';
import type { Store } from '../store/store.js';
import { hostOf, originOf, targetOf } from '../url/parts.js';
import { at, clock } from './clock.js';
import type { Gate } from './gate.js';
import type { Host } from './host.js';
import { HostPool } from './host-pool.js';
import type { Journal } from './journal.js';
import { Judge } from './judge.js';
import { Lanes } from './lanes.js';
import { Network } from './network.js';
import { closedOutcome } from './outcome.js';
import { SideRequests } from './side-requests.js';
import { Slot, type SlotOwner } from './slot.js';
import { isUnheard, troubleIn } from './trouble.js';

/** A Crawl-delay is obeyed up to this, or the host patience if longer. Past it, the host's URLs are left queued. */
const LONGEST_CRAWL_DELAY_MS = 120_000;

export interface SchedulerParts {
  settings: Settings;
  store: Store;
  gate: Gate;
  journal: Journal;
  /** Something may have become ready to lease. */
  wake(): void;
}

/** Grants slots to the hosts that are ready, within the caps, and takes them back. */
export class Scheduler implements SlotOwner {
  readonly pool: HostPool;
  readonly lanes: Lanes;
  readonly slots: Set<Slot> = new Set();
  readonly #parts: SchedulerParts;
  readonly #settings: Settings;
  readonly #network = new Network();
  readonly judge: Judge;
  readonly #sides: SideRequests;
  /** Hosts whose next URL waits to see whether the visits under way will use up a page limit. */
  readonly #atLimit = new Set<Host>();
  #stopped = false;

  constructor(parts: SchedulerParts) {
    const { settings, store, journal, wake } = parts;
    const changed = (host: Host): void => {
      this.#review(host, clock());
      wake();
    };
    this.#parts = parts;
    this.#settings = settings;
    this.pool = new HostPool(settings, store, changed);
    this.lanes = new Lanes(settings.concurrency);
    this.judge = new Judge(settings, this.#network, (slot, outcome) => journal.add(slot.host, outcome, slot));
    this.#sides = new SideRequests(settings, { changed, hasFreeSlot: (): boolean => this.#hasFreeSlot });
  }

  /** Fills the free slots, for as long as `hasRoom` says that the backlog behind them can take more. */
  grant(hasRoom: () => boolean): Slot[] {
    const granted: Slot[] = [];
    const now = clock();
    this.#sides.startDue();
    if (this.#network.checkAt <= now && this.#hasFreeSlot) granted.push(this.#askWitness(now));
    while (this.#hasFreeSlot && hasRoom()) {
      const host = this.lanes.next(now);
      if (host === undefined) break;
      const task = this.#isServable(host) && host.readyAt(now) <= now ? this.#nextTask(host, now) : undefined;
      if (task !== undefined) granted.push(this.#open(host, task, now));
      if (!this.#atLimit.has(host)) this.#review(host, now);
    }
    return granted;
  }

  replied(slot: Slot, reply: Reply): void {
    if (slot.revoked || troubleIn(reply) !== undefined) return;
    const now = clock();
    this.#leaveWire(slot, reply, now);
    this.judge.served(slot, reply, now);
    this.#review(slot.host, now);
    this.#parts.wake();
  }

  sendAside(slot: Slot, request: HttpRequest, send: (request: HttpRequest) => Exchange): Promise<Reply> {
    if (this.#stopped) return new Promise(() => {});
    return this.#sides.send(slot, this.pool.get(hostOf(request.url)), request, send);
  }

  finish(visit: Visit): void {
    const slot = visit.lease as Slot;
    if (!this.slots.delete(slot)) return;
    const { host, task } = slot;
    const now = clock();
    slot.isOver = true;
    this.#leaveWire(slot, visit.reply, now);
    if ('job' in task) this.judge.job(slot, task.job, visit, now);
    else {
      const reply = visit.reply as Reply;
      slot.release();
      if (task.kind !== 'witness') host.onErrand = false;
      if (task.kind === 'robots') this.#readRobots(slot, visit, reply, now);
      else if (task.kind === 'probe') this.judge.probe(slot, reply, now);
      else if (isUnheard(reply)) this.#network.witnessFailed(host.name, now);
    }
    this.#review(host, now);
  }

  /** Looks again at the hosts that a page limit held back. */
  limitsChanged(): void {
    if (this.#atLimit.size === 0) return;
    const hosts = [...this.#atLimit];
    this.#atLimit.clear();
    for (const host of hosts) this.#review(host, clock());
  }

  /** Takes slots back from silent hosts, where hosts that answer are waiting for them. */
  reclaimSlots(): void {
    if (this.#stopped || this.lanes.promising === 0) return;
    for (const slot of this.lanes.overdue(this.slots, this.#network.typicalMs, clock())) this.revoke(slot);
  }

  /** Aborts a slot's request and returns its job, untried, to the front of its queue. */
  revoke(slot: Slot): void {
    const { host, task } = slot;
    const now = clock();
    this.slots.delete(slot);
    this.#leaveWire(slot, undefined, now);
    slot.revoke();
    if ('job' in task) {
      this.#parts.journal.unbook(host, task.job);
      host.queue.putBack(task.job);
    } else if (task.kind === 'witness') this.#network.witnessFailed(host.name, now);
    else host.onErrand = false;
    this.#review(host, now);
  }

  stop(): void {
    this.#stopped = true;
    this.#sides.stop();
    for (const slot of this.slots) slot.revoke();
    this.slots.clear();
    for (const host of this.pool.busy) clearTimeout(host.timer);
  }

  get #hasFreeSlot(): boolean {
    return !this.#stopped && this.slots.size + this.#sides.borrowedSlots < this.#settings.concurrency;
  }

  #isServable(host: Host): boolean {
    return !this.#stopped && host.queue.stored > 0 && (this.#parts.store.crew?.owns(host.name) ?? true);
  }

  /** The host's next request. Undefined where its next job needed none, or has to wait. */
  #nextTask(host: Host, now: number): Task | undefined {
    const { journal, gate } = this.#parts;
    const { health, access } = host;
    if (health.wantsProbe && health.canary !== undefined) return { kind: 'probe', url: health.canary };
    const job = host.queue.peek(now) as Job;
    const { url } = job;
    if (!job.revisit && !this.#isWithinLimits(host)) return undefined;

    const isTooDeep = !job.revisit && job.depth > this.#settings.depth;
    const closure = access.closure(url, now);
    const rules = access.rules(url, now);
    if (this.#settings.robots && rules === undefined && closure === undefined && !isTooDeep) {
      return { kind: 'robots', url: `${originOf(url)}/robots.txt` };
    }
    host.queue.take();
    this.pool.drawn(host);
    journal.book(host, job);
    let outcome: Outcome;
    if (isTooDeep) outcome = { kind: 'skipped', job, reason: 'depth' };
    else if (closure !== undefined) outcome = closedOutcome(job, closure, this.#settings.keywords.length > 0);
    else if (job.sitemap) return { kind: 'sitemap', url, job, declared: rules?.sitemaps };
    else if (rules?.allows(targetOf(url)) === false) outcome = { kind: 'skipped', job, reason: 'robots' };
    else return { kind: 'page', url, job, outside: gate.isOutside(url) };
    journal.add(host, outcome, undefined);
    return undefined;
  }

  #isWithinLimits(host: Host): boolean {
    const { journal } = this.#parts;
    const { maxPages, maxPagesPerHost } = this.#settings;
    const { visited } = journal.state.totals;
    if (visited + journal.booked < maxPages && host.pages + host.booked < maxPagesPerHost) return true;
    // With no revisits queued, a used-up limit ends the whole crawl, and no host need be told.
    const isFinal = (visited >= maxPages && journal.state.revisits > 0) || host.pages >= maxPagesPerHost;
    if (isFinal && host.queue.out === 0) host.leaving = 'limit';
    else this.#atLimit.add(host);
    return false;
  }

  #open(host: Host, task: Task, now: number): Slot {
    const slot = this.#occupy(host, task, now);
    this.lanes.enter(slot);
    if (!('job' in task)) host.onErrand = true;
    return slot;
  }

  #askWitness(now: number): Slot {
    const url = this.#network.takeWitness();
    return this.#occupy(this.pool.get(hostOf(url)), { kind: 'witness', url }, now);
  }

  #occupy(host: Host, task: Task, now: number): Slot {
    const slot = new Slot(this, host, task, now);
    this.slots.add(slot);
    host.active++;
    host.health.started(now);
    return slot;
  }

  #leaveWire(slot: Slot, reply: Reply | undefined, now: number): void {
    if (!slot.onWire) return;
    slot.onWire = false;
    slot.host.active--;
    this.lanes.leave(slot);
    if (reply?.status !== undefined) this.#network.answered(slot.host.name, slot.task.url, slot.startedAt, now);
  }

  #readRobots(slot: Slot, visit: Visit, reply: Reply, now: number): void {
    const { host } = slot;
    this.judge.robots(slot, visit, reply, now);
    const { crawlDelayMs } = host.access;
    const asked = `its robots.txt asks for ${crawlDelayMs / 1000} s between requests`;
    if (crawlDelayMs > Math.max(LONGEST_CRAWL_DELAY_MS, this.#settings.hostPatienceMs))
      host.leaving = { reason: asked };
    else if (crawlDelayMs >= 5000) this.#settings.log.warn?.(`${host.name} will be slow: ${asked}`);
  }

  /** Puts a host in its lane if it is ready, or sets its timer if it will be. */
  #review(host: Host, now: number): void {
    if (!this.#isServable(host)) return;
    if (host.leaving !== undefined) {
      this.judge.dismiss(host);
      if (host.active === 0 && host.queue.out === 0) this.#parts.journal.leave(host);
      return;
    }
    this.judge.seekEvidence(host, now);
    const readyAt = host.readyAt(now);
    if (readyAt <= now) this.lanes.add(host);
    else if (Number.isFinite(readyAt) && (host.timer === undefined || readyAt < host.timerAt)) {
      clearTimeout(host.timer);
      host.timerAt = readyAt;
      host.timer = at(readyAt, () => {
        host.timer = undefined;
        this.#review(host, clock());
        this.#parts.wake();
      });
    }
  }
}
