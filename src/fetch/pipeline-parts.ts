// The frontier, the fetcher and the store as a pipeline's operators see them.
import { EMPTY, Observable } from 'rxjs';
import type { Committer } from '../../operators/commit.js';
import type { SeenSet } from '../../operators/dedupe.js';
import type { Fetcher } from '../../operators/fetchPage.js';
import type { PageStore } from '../../operators/save.js';
import type { Lease, Visit } from '../../operators/types/visit.js';
import { UsageError } from '../errors.js';
import type { StoredFrontier } from '../frontier/frontier.js';
import type { Settings } from '../options/settings.js';
import { type Fetched, PageLease } from './lease.js';
import { LinkCollector } from './links.js';
import { fetchPage } from './page-fetcher.js';
import { resultOf } from './result.js';
import type { FetcherParts } from './send.js';

/** The first line of a stack that is neither in a package nor in Node. */
const USER_FRAME = /^\s+at (?!.*(?:node_modules|node:|[/\\]dist[/\\](?:cli|library)[/\\]))(.*:\d+:\d+\)?)$/m;

/** The requests still to be made. */
export interface Frontier extends SeenSet, Committer {
  /** As many leases as there are free slots and ready requests, which may be none. */
  lease(): Observable<Lease>;
  /** Emits when there may be more to lease although no visit has finished. */
  alarm(): Observable<void>;
}

/** What a pipeline is built from. */
export interface Parts {
  frontier: Frontier;
  fetcher: Fetcher;
  store: PageStore;
  settings: Settings;
}

export function pipelineParts(stored: StoredFrontier, parts: FetcherParts): Parts {
  const { settings } = parts;
  const frontier = new Leases(stored, parts);
  const save = ({ lease }: Visit): void => {
    (lease as PageLease).isSaved = settings.keepsPages;
  };
  return { settings, frontier, fetcher: frontier, store: { save } };
}

/** Hands out leases, and sees to it that each is settled: by its commit, or else when its stream ends. */
class Leases implements Frontier, Fetcher {
  readonly #frontier: StoredFrontier;
  readonly #parts: FetcherParts;
  readonly #links: LinkCollector;
  /** Subscribing is synchronous, so a lease that turns up while `commit` subscribes belongs to its stream. */
  #subscribing: PageLease[] | undefined;
  #emitting: PageLease | undefined;
  #hasCommit = false;

  constructor(frontier: StoredFrontier, parts: FetcherParts) {
    this.#frontier = frontier;
    this.#parts = parts;
    this.#links = new LinkCollector(parts);
  }

  lease(): Observable<Lease> {
    const slots = this.#frontier.lease();
    if (slots.length === 0) return EMPTY;
    return new Observable((subscriber) => {
      for (const slot of slots.splice(0)) {
        this.#emitting = new PageLease(slot);
        subscriber.next(this.#claim(this.#emitting));
        this.#emitting = undefined;
      }
      subscriber.complete();
    });
  }

  alarm(): Observable<void> {
    return this.#frontier.alarm();
  }

  isNew(url: string, depth: number): boolean {
    return this.#links.isNew(url, depth);
  }

  async fetch(lease: Lease): Promise<Visit> {
    if (!(lease instanceof PageLease))
      throw new UsageError('fetchPage takes leases, so it must come before the other steps.');
    lease.fetched = await fetchPage(this.#parts, this.#claim(lease));
    if (!this.#hasCommit) throw new UsageError('The pipe that has fetchPage must end in commit(frontier).');
    return lease.fetched.visit;
  }

  finish(visit: Visit): void {
    const lease = visit?.lease;
    if (lease instanceof PageLease && lease.isSettled) {
      throw new UsageError(`A step emitted the visit of ${lease.request.url} twice, or after its stream had ended.`);
    }
    if (!(lease instanceof PageLease) || lease.fetched === undefined) {
      throw new UsageError('commit takes visits, so it must come once, after fetchPage and all other steps.');
    }
    this.#commit(lease, lease.fetched, visit);
  }

  watchStream<T>(subscribe: (settle: () => boolean) => T): T {
    const outer = this.#subscribing;
    const stream: PageLease[] = [];
    this.#hasCommit = true;
    this.#subscribing = stream;
    if (this.#emitting !== undefined) this.#claim(this.#emitting);
    try {
      return subscribe(() => {
        const open = stream.splice(0).filter((lease) => lease.stream === stream && !lease.isSettled);
        for (const lease of open) this.#drop(lease);
        return open.length > 0;
      });
    } finally {
      this.#subscribing = outer;
    }
  }

  fail(error: unknown): void {
    this.#parts.fail(error);
  }

  #claim(lease: PageLease): PageLease {
    const stream = this.#subscribing;
    if (stream !== undefined && lease.stream !== stream) {
      lease.stream = stream;
      stream.push(lease);
    }
    return lease;
  }

  /** A step left the lease out. Once fetched it is a dropped page, and before that a skipped URL. */
  #drop(lease: PageLease): void {
    const { slot, request, fetched } = lease;
    if (fetched !== undefined) this.#commit(lease, fetched, { ...fetched.visit, dropped: true });
    else this.#frontier.finish(slot, { outcome: { kind: 'skipped', request, reason: 'exclude', byPipeline: true } });
    lease.isSettled = true;
  }

  #commit(lease: PageLease, fetched: Fetched, visit: Visit): void {
    const { slot, request } = lease;
    const { reply, onward, page } = fetched;
    lease.isSettled = true;
    lease.fetched = undefined;
    if (slot.revoked) return;
    const { unseen, all } = this.#links.collect(visit, fetched);
    const result = resultOf(this.#parts, visit, fetched, lease.isSaved);
    if (all?.length) result.links = all;
    if (page !== undefined) this.#parts.sawPage(page);
    const place = visit.thrown instanceof Error ? USER_FRAME.exec(visit.thrown.stack ?? '')?.[1] : undefined;
    if (place !== undefined) this.#parts.settings.log.info?.(`${request.url}: the error was thrown at ${place}`);
    this.#frontier.finish(slot, { reply, outcome: { kind: 'visited', request, result, unseen, onward } });
  }
}
