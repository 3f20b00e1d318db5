// Refreshes a site that changes at random, with runs that are cut short, and holds the store to a model.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crawl } from '../../src/index.js';
import { connect } from '../../src/store/open.js';
import { crawled, pathOf, savedIn } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, moved, range, serve } from '../support/site.js';

const PATHS = range(6, (i) => `/p${i}`);
const ANSWERS = {
  one: 'one',
  two: 'two',
  three: 'three',
  gone: { status: 404 },
  bad: { status: 400 },
  moved: moved('/', 301),
};
const day = fc.record({
  answers: fc.array(fc.constantFrom(...Object.keys(ANSWERS)), { minLength: PATHS.length, maxLength: PATHS.length }),
  stopAfter: fc.integer({ min: 0, max: 5 }),
  force: fc.boolean(),
});

async function tablesOf(db) {
  const store = await connect({ db, crawl: 'default' }, { log: {} });
  const read = async (table) =>
    (await store.range(table, { limit: 10_000 })).map(([key, json]) => [key, JSON.parse(json)]);
  const tables = { records: await read('records'), digests: await read('digests'), held: await read('held') };
  await store.close();
  return tables;
}

test('no version that was delivered is ever lost, and every body is counted', async () => {
  let today;
  const site = await serve((path) => (path === '/' ? anchors(PATHS) : ANSWERS[today[PATHS.indexOf(path)]]));
  const file = scratch();
  let crawls = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(day, { minLength: 2, maxLength: 4 }), async (days) => {
      const db = file(`db${crawls++}`);
      const delivered = [];
      for (const { answers, stopAfter, force } of days) {
        today = answers;
        const options = { db, force, fields: 'text', robots: false, refresh: true, proxy: '' };
        let count = 0;
        if (stopAfter > 0) for await (const _ of crawl(site.url(), options)) if (++count === stopAfter) break;
        delivered.push(...(await crawled(site.url(), options)).records);
      }

      const texts = (records) =>
        new Set(records.filter(({ text }) => text).map(({ url, text }) => `${pathOf(url)} ${text}`));
      const history = await savedIn(db, { history: true, fields: 'text' });
      expect([...texts(delivered)].filter((each) => !texts(history.records).has(each))).toEqual([]);
      expect(history.records.filter(({ outcome, text }) => outcome === 'ok' && !text)).toEqual([]);
      expect((await savedIn(db)).paths).toEqual(['/', ...PATHS]);

      const { records, digests, held } = await tablesOf(db);
      const refs = (digest) => records.filter(([, row]) => row.body?.digest === digest).length;
      expect(digests.map(([, row]) => row.refs)).toEqual(digests.map(([digest]) => refs(digest)));
      expect(held).toEqual([]);
    }),
    { seed: 1, numRuns: Number(process.env.FRONTIER_RUNS ?? 8) },
  );
}, 600_000);
