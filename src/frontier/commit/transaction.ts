import type { CrawlRecord } from '../../../operators/types/record.js';
import type { Settings } from '../../options/settings.js';
import { type QueuedRequest, queueKey } from '../../rows/queue.js';
import { type DigestRow, type Entry, entryKey, type RecordRow, type Result, type State } from '../../rows/schema.js';
import { noTotals } from '../../rows/totals.js';
import type { Store, StoreReader, Update } from '../../store/store.js';
import type { UrlFilter } from '../url-filter.js';
import { HostRows } from './host-rows.js';
import { Rows } from './rows.js';

/** A committed record on its way to the reader. */
export interface Delivery {
  id: number;
  record: CrawlRecord;
}

/**
 * The crawl's state during one atomic update. Nothing outside it changes until the update has been committed,
 * because a store may run the update again.
 */
export class Transaction {
  readonly store: Store;
  readonly update: Update;
  readonly filter: UrlFilter;
  readonly settings: Settings;
  readonly state: State;
  readonly urls: Rows<Entry>;
  readonly records: Rows<RecordRow>;
  readonly redirects: Rows<Result>;
  readonly digests: Rows<DigestRow>;
  readonly held: Rows<unknown>;
  readonly hosts: HostRows;
  readonly deliveries: Delivery[] = [];
  /** Every record that this update saved, dropped or not. */
  readonly saved: CrawlRecord[] = [];
  readonly skipped: { url: string; entry: Entry }[] = [];
  /** URLs that the guard on actions refused, although the user named them or the crawl has saved them. */
  readonly refused: string[] = [];

  private constructor(store: Store, update: Update, filter: UrlFilter, state: State) {
    this.store = store;
    this.update = update;
    this.filter = filter;
    this.settings = filter.settings;
    this.state = state;
    this.urls = new Rows(update, 'urls');
    this.records = new Rows(update, 'records');
    this.redirects = new Rows(update, 'redirects');
    this.digests = new Rows(update, 'digests');
    this.held = new Rows(update, 'held');
    this.hosts = new HostRows(update, state);
  }

  /** Runs `work` and commits all that it changed. Resolves with the transaction as it was committed. */
  static async commit(
    store: Store,
    filter: UrlFilter,
    work: (tx: Transaction) => Promise<void> | void,
  ): Promise<Transaction> {
    const committed = await store.update(async (update) => {
      const tx = new Transaction(store, update, filter, await readState(update));
      await filter.catchUp(update, tx.state);
      await work(tx);
      await tx.#flush();
      return tx;
    });
    filter.saved(committed.update, committed.state);
    return committed;
  }

  /** Gives a request, and its URL's entry, a new place at the back of its host's queue. */
  enqueue(entry: Entry, waiting: Omit<QueuedRequest, 'turn'>): void {
    const request = waiting as QueuedRequest;
    request.turn = entry.turn = ++this.state.lastTurn;
    entry.state = 'queued';
    entry.reason = undefined;
    this.urls.set(entryKey(request), entry);
    this.update.writes.push({ table: 'queue', key: queueKey(request), value: JSON.stringify(request) });
    this.#countQueued(request, 1);
    this.hosts.add(request);
  }

  dequeue(entry: Entry, request: QueuedRequest): void {
    entry.turn = entry.sent = undefined;
    if (entry.parent === undefined) entry.parent = request.parent;
    this.urls.set(entryKey(request), entry);
    this.update.writes.push({ table: 'queue', key: queueKey(request), value: undefined });
    this.#countQueued(request, -1);
    this.hosts.changeFor(request.url).queued--;
  }

  #countQueued(request: QueuedRequest, change: 1 | -1): void {
    this.state.totals.queued += change;
    if (request.revisit) this.state.revisits += change;
  }

  async #flush(): Promise<void> {
    await this.hosts.flush();
    for (const rows of [this.urls, this.records, this.redirects, this.digests, this.held]) rows.flush();
    this.filter.save(this.update, this.state);
    this.update.writes.push({ table: 'meta', key: 'state', value: JSON.stringify(this.state) });
  }
}

export async function readState(store: StoreReader): Promise<State> {
  const [json] = await store.get('meta', ['state']);
  if (json !== undefined) return JSON.parse(json);
  return {
    fixed: {},
    limits: {},
    totals: noTotals(),
    run: 0,
    lastTurn: 0,
    lastId: 0,
    scopeSize: 0,
    revisits: 0,
    waitingHosts: 0,
    leftHosts: 0,
    unreachable: [],
    hasShortcuts: false,
    widened: false,
    round: 0,
  };
}
