import { RxcrawlError } from '../../errors.js';
import type { Store, Update, Write } from '../store.js';
import type { PostgresCrew } from './crew.js';
import type { Database } from './database.js';
import { Reader } from './reader.js';
import type { Transactions } from './transactions.js';
import { statementsFor } from './writes.js';

/** A crawl as `export`, `report` and `openStore` see it. It takes no lock, so it holds up no worker. */
export class ReadOnlyStore extends Reader implements Store {
  readonly durable = true;
  readonly #database: Database;

  constructor(database: Database, crawl: number) {
    super(database.query, crawl);
    this.#database = database;
  }

  update(): Promise<never> {
    return Promise.reject(new RxcrawlError(`The store at ${this.#database.address.name} is open for reading only.`));
  }

  close(): Promise<void> {
    return this.#database.close();
  }
}

/** A crawl as one of its workers sees it. */
export class WorkerStore extends Reader implements Store {
  readonly durable = true;
  readonly cluster: PostgresCrew;
  readonly #database: Database;
  readonly #crawl: number;
  readonly #transactions: Transactions;
  #closing: Promise<void> | undefined;

  constructor(database: Database, crawl: number, transactions: Transactions, cluster: PostgresCrew) {
    super(database.query, crawl);
    this.cluster = cluster;
    this.#database = database;
    this.#crawl = crawl;
    this.#transactions = transactions;
  }

  async update<T>(work: (update: Update) => Promise<T>): Promise<T> {
    const committed = await this.#transactions.run(async (query, fences) => {
      const writes: Write[] = [];
      const owns = (host: string): boolean => this.cluster.holdings.mayCommit(host, fences);
      const result = await this.cluster.entering(() =>
        work(Object.assign(new Reader(query, this.#crawl), { writes, owns })),
      );
      return { result, statements: statementsFor(this.#crawl, writes) };
    });
    this.cluster.entered();
    return committed;
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    this.#database.stopRetrying();
    await this.cluster.leave();
    await this.#transactions.close();
    await this.#database.close();
  }
}
