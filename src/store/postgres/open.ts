import type { StoreUse } from '../open.js';
import type { Store } from '../store.js';
import { PostgresCrew } from './crew.js';
import { Database } from './database.js';
import { loadBullMq, loadPg } from './libraries.js';
import { Presence } from './presence.js';
import { ensureCrawl, findCrawl } from './schema.js';
import { ShardQueue } from './shard-queue.js';
import { ReadOnlyStore, WorkerStore } from './stores.js';
import { Transactions } from './transactions.js';

/** Opens the crawl of that name in the database at the URL `db`. */
export async function openPostgresStore(db: string, crawl: string, { crawler, log }: StoreUse): Promise<Store> {
  const database = new Database(await loadPg(), db, log);
  try {
    // No patience yet: a database that has never answered is most likely a mistake in the URL.
    await database.line.session();
    if (crawler === undefined) return new ReadOnlyStore(database, await findCrawl(database, crawl));

    const bullmq = await loadBullMq();
    const id = await ensureCrawl(database, crawl);
    const presence = await Presence.open(database, id, crawler.output);
    const queue = await ShardQueue.open(bullmq, database, id);
    const transactions = new Transactions(database, id);
    return new WorkerStore(database, id, transactions, new PostgresCrew({ presence, queue, transactions, log }));
  } catch (error) {
    await database.close();
    throw error;
  }
}
