import { at, clock } from '../clock.js';
import { failureKind, isUnanswered } from '../http/failure-kind.js';
import type { Exchange, HttpRequest, Reply } from '../http/types.js';
import type { Settings } from '../options/settings.js';
import type { Store } from '../store/store.js';
import { hostOf, originOf, targetOf } from '../url/parts.js';
import type { CommitBatch } from './commit-batch.js';
import { Network } from './connectivity.js';
import type { Host } from './hosts/host.js';
import { HostPool } from './hosts/pool.js';
import { Judge } from './hosts/retry-policy.js';
import { closedOutcome } from './outcome.js';
import { Lanes } from './ready-queues.js';
import { Slot, type SlotOwner } from './slot.js';
import type { Outcome } from './state/outcomes.js';
import type { QueuedRequest } from './state/queue.js';
import type { UrlFilter } from './state/url-filter.js';
import { Subrequests } from './subrequests.js';
import type { Completion, Task } from './task.js';

/** A Crawl-delay is obeyed up to this, or the host patience if longer. Past it, the host's URLs are left queued. */
const LONGEST_CRAWL_DELAY_MS = 120_000;

export interface SchedulerParts {
  settings: Settings;
  store: Store;
  filter: UrlFilter;
  commits: CommitBatch;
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
  readonly #sides: Subrequests;
  /** Hosts whose next URL waits to see whether the visits under way will use up a page limit. */
  readonly #atLimit = new Set<Host>();
  #stopped = false;

  constructor(parts: SchedulerParts) {
    const { settings, store, commits, wake } = parts;
    const changed = (host: Host): void => {
      this.#review(host, clock());
      wake();
    };
    this.#parts = parts;
    this.#settings = settings;
    this.pool = new HostPool(settings, store, changed);
    this.lanes = new Lanes(settings.concurrency);
    this.judge = new Judge(settings, this.#network, (slot, outcome) => commits.add(slot.host, outcome, slot));
    this.#sides = new Subrequests(settings, { changed, hasFreeSlot: (): boolean => this.#hasFreeSlot });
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
    if (slot.revoked || failureKind(reply) !== undefined) return;
    const now = clock();
    this.#leaveWire(slot, reply, now);
    this.judge.served(slot, reply, now);
    this.#review(slot.host, now);
    this.#parts.wake();
  }

  async awaitPace(slot: Slot, _previous: Reply): Promise<void> {
    const { host } = slot;
    while (host.nextStart > clock()) await new Promise<void>((resolve) => at(host.nextStart, resolve));
    host.health.started(clock());
  }

  sendSubrequest(slot: Slot, request: HttpRequest, send: (request: HttpRequest) => Exchange): Promise<Reply> {
    if (this.#stopped) return new Promise(() => {});
    return this.#sides.send(slot, this.pool.get(hostOf(request.url)), request, send);
  }

  finish(slot: Slot, visit: Completion): void {
    if (!this.slots.delete(slot)) return;
    const { host, task } = slot;
    const now = clock();
    slot.isOver = true;
    this.#leaveWire(slot, visit.reply, now);
    if ('request' in task) this.judge.request(slot, task.request, visit, now);
    else {
      const reply = visit.reply as Reply;
      slot.release();
      if (task.kind !== 'witness') host.onErrand = false;
      if (task.kind === 'robots') this.#readRobots(slot, visit, reply, now);
      else if (task.kind === 'probe') this.judge.probe(slot, reply, now);
      else if (isUnanswered(reply)) this.#network.witnessFailed(host.name, now);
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

  /** Aborts a slot's request and returns its request, untried, to the front of its queue. */
  revoke(slot: Slot): void {
    const { host, task } = slot;
    const now = clock();
    this.slots.delete(slot);
    this.#leaveWire(slot, undefined, now);
    slot.revoke();
    if ('request' in task) {
      this.#parts.commits.unbook(host, task.request);
      host.queue.putBack(task.request);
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
    return !this.#stopped && host.queue.stored > 0 && (this.#parts.store.cluster?.owns(host.name) ?? true);
  }

  /** The host's next request. Undefined where its next request needed none, or has to wait. */
  #nextTask(host: Host, now: number): Task | undefined {
    const { commits, filter } = this.#parts;
    const { health, access } = host;
    if (health.wantsProbe && health.canary !== undefined) return { kind: 'probe', url: health.canary };
    const request = host.queue.peek(now) as QueuedRequest;
    const { url } = request;
    if (!request.revisit && !this.#isWithinLimits(host)) return undefined;

    const reason = filter.refusalNow(request);
    const closure = access.closure(url, now);
    const rules = access.rules(url, now);
    if (this.#settings.robots && rules === undefined && closure === undefined && reason === undefined) {
      return { kind: 'robots', url: `${originOf(url)}/robots.txt` };
    }
    host.queue.take();
    this.pool.drawn(host);
    commits.book(host, request);
    let outcome: Outcome;
    if (reason !== undefined) outcome = { kind: 'skipped', request, reason };
    else if (closure !== undefined) outcome = closedOutcome(request, closure, this.#settings.keywords.length > 0);
    else if (request.sitemap) return { kind: 'sitemap', url, request, declared: rules?.sitemaps };
    else if (rules?.allows(targetOf(url)) === false) outcome = { kind: 'skipped', request, reason: 'robots' };
    else return { kind: 'page', url, request };
    commits.add(host, outcome, undefined);
    return undefined;
  }

  #isWithinLimits(host: Host): boolean {
    const { commits } = this.#parts;
    const { maxPages, maxPagesPerHost } = this.#settings;
    const { visited } = commits.state.totals;
    if (visited + commits.booked < maxPages && host.pages + host.booked < maxPagesPerHost) return true;
    // With no revisits queued, a used-up limit ends the whole crawl, and no host need be told.
    const isFinal = (visited >= maxPages && commits.state.revisits > 0) || host.pages >= maxPagesPerHost;
    if (isFinal && host.queue.out === 0) host.leaving = 'limit';
    else this.#atLimit.add(host);
    return false;
  }

  #open(host: Host, task: Task, now: number): Slot {
    const slot = this.#occupy(host, task, now);
    this.lanes.enter(slot);
    if (!('request' in task)) host.onErrand = true;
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

  #readRobots(slot: Slot, visit: Completion, reply: Reply, now: number): void {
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
      if (host.active === 0 && host.queue.out === 0) this.#parts.commits.leave(host);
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
