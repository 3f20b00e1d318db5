import type { CrawlRecord } from '../../operators/types/record.js';
import type { Job } from '../../operators/types/visit.js';
import type { Gate } from '../frontier/gate.js';
import type { Store, StoreReader, Update } from '../store/store.js';
import { HostBook } from './host-book.js';
import { Rows } from './rows.js';
import { type Entry, entryKey, type Filing, queueKey, type RecordRow, type State } from './schema.js';
import { noTotals } from './totals.js';

/** A committed record on its way to the reader. */
export interface Delivery {
  id: number;
  record: CrawlRecord;
}

/**
 * The crawl's books during one atomic update. Nothing outside it changes until the update has been committed,
 * because a store may run the update again.
 */
export class Ledger {
  readonly store: Store;
  readonly update: Update;
  readonly gate: Gate;
  readonly state: State;
  readonly urls: Rows<Entry>;
  readonly records: Rows<RecordRow>;
  readonly redirects: Rows<Filing>;
  readonly hosts: HostBook;
  readonly deliveries: Delivery[] = [];
  /** Every record that this update filed, dropped or not. */
  readonly filed: CrawlRecord[] = [];
  readonly skipped: { url: string; entry: Entry }[] = [];

  private constructor(store: Store, update: Update, gate: Gate, state: State) {
    this.store = store;
    this.update = update;
    this.gate = gate;
    this.state = state;
    this.urls = new Rows(update, 'urls');
    this.records = new Rows(update, 'records');
    this.redirects = new Rows(update, 'redirects');
    this.hosts = new HostBook(update, state);
  }

  /** Runs `work` on the books and commits all that it changed. Resolves with the ledger as it was committed. */
  static async commit(store: Store, gate: Gate, work: (ledger: Ledger) => Promise<void> | void): Promise<Ledger> {
    const committed = await store.update(async (update) => {
      const ledger = new Ledger(store, update, gate, await readState(update));
      await gate.scope.catchUp(update, ledger.state.scopeSize);
      await work(ledger);
      await ledger.#flush();
      return ledger;
    });
    gate.scope.saved(committed.state.scopeSize);
    return committed;
  }

  /** Gives a job, and its URL's entry, a new place at the back of its host's queue. */
  enqueue(entry: Entry, waiting: Omit<Job, 'turn'>): void {
    const job = waiting as Job;
    job.turn = entry.turn = ++this.state.lastTurn;
    entry.state = 'queued';
    entry.reason = undefined;
    this.urls.set(entryKey(job), entry);
    this.update.writes.push({ table: 'queue', key: queueKey(job), value: JSON.stringify(job) });
    this.#countQueued(job, 1);
    this.hosts.add(job);
  }

  dequeue(entry: Entry, job: Job): void {
    entry.turn = undefined;
    if (entry.parent === undefined) entry.parent = job.parent;
    this.urls.set(entryKey(job), entry);
    this.update.writes.push({ table: 'queue', key: queueKey(job), value: undefined });
    this.#countQueued(job, -1);
    this.hosts.changeFor(job.url).queued--;
  }

  #countQueued(job: Job, change: 1 | -1): void {
    this.state.totals.queued += change;
    if (job.revisit) this.state.revisits += change;
  }

  async #flush(): Promise<void> {
    await this.hosts.flush();
    this.urls.flush();
    this.records.flush();
    this.redirects.flush();
    this.state.scopeSize = this.gate.scope.save(this.update, this.state.scopeSize);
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
