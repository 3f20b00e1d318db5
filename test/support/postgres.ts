import { afterAll, beforeAll, describe, onTestFinished } from 'vitest';
import { connect } from '../../src/store/open.js';
import { findPostgres, startCluster } from './postgres-cluster.js';

export { sql } from './postgres-cluster.js';

/**
 * A suite with a PostgreSQL server of its own, which `define` gets as an object that is filled in before the first
 * test. Without PostgreSQL it is skipped, unless RXCRAWL_TEST_ALL=1.
 */
export function describeWithPostgres(name, define) {
  const isSkipped = findPostgres() === undefined && process.env.RXCRAWL_TEST_ALL !== '1';
  if (isSkipped) process.stderr.write(`Skipping "${name}": PostgreSQL is not installed.\n`);
  describe.skipIf(isSkipped)(name, () => {
    const postgres = {};
    beforeAll(async () => {
      Object.assign(postgres, await startCluster());
    });
    afterAll(() => postgres.remove?.());
    define(postgres);
  });
}

/** Opens a store of either kind as a crawler would, until the test ends. */
export async function openCrawler(db, { crawl = 'default', output = '', log = {} } = {}) {
  return closedAfterTest(await connect({ db, crawl }, { crawler: { output }, log }));
}

export async function openReader(db, { crawl = 'default' } = {}) {
  return closedAfterTest(await connect({ db, crawl }, { log: {} }));
}

function closedAfterTest(store) {
  onTestFinished(() => store.close());
  return store;
}

/** Commits rows given as `[table, key, value]`. */
export function commit(store, ...rows) {
  return store.update(async ({ writes }) => {
    for (const [table, key, value] of rows) writes.push({ table, key, value });
  });
}

/** Adds one to a counter by reading it and writing it back, and gives its new value. */
export function increment(store, meanwhile = () => {}) {
  return store.update(async (update) => {
    const [count = '0'] = await update.get('meta', ['count']);
    await meanwhile();
    update.writes.push({ table: 'meta', key: 'count', value: String(Number(count) + 1) });
    return Number(count) + 1;
  });
}
