import { filter, lastValueFrom, map, merge, mergeMap, NEVER, of, range, take, toArray } from 'rxjs';
import { expect, test } from 'vitest';
import { sink } from '../../operators/index.js';
import { pacedFrom } from '../../operators/pacing.js';
import { crawl, openStore } from '../../src/index.js';
import { watchForStall } from '../run/stall.js';
import { crawled, pathOf } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { serve, tree, treePaths } from '../support/site.js';

const nextTurn = () => new Promise(setImmediate);
const collect = (stream) => lastValueFrom(stream.pipe(toArray()));

function counting(length, read = { count: 0 }) {
  return pacedFrom(async function* () {
    for (let i = 0; i < length; i++, read.count++) yield i;
  });
}

test('on any Observable it is a bounded mergeMap', async () => {
  const load = { now: 0, peak: 0 };
  const work = async (value, index) => {
    load.peak = Math.max(load.peak, ++load.now);
    await nextTurn();
    load.now--;
    return value + index;
  };
  expect(await collect(range(5).pipe(sink(work, { concurrency: 2 })))).toEqual([0, 2, 4, 6, 8]);
  expect(load.peak).toBe(2);
  expect(
    await collect(
      of(1).pipe(
        sink(() => [1, 2]),
        sink((n) => of(n, n)),
        sink((n) => `#${n}`),
      ),
    ),
  ).toEqual(['#1', '#1', '#2', '#2']);
  expect(
    await collect(
      range(1e9).pipe(
        sink((n) => n),
        take(2),
      ),
    ),
  ).toEqual([0, 1]);
});

test('a long queue of work that ends at once does not overflow the stack', async () => {
  const stream = range(50_000).pipe(sink((n) => (n === 0 ? nextTurn() : n)));
  expect(await lastValueFrom(stream)).toBe(49_999);
});

test('sources wait for the last of a chain of sinks, also when merged', async () => {
  const read = { count: 0 };
  let [done, ahead] = [0, 0];
  const slow = async () => {
    await nextTurn();
    ahead = Math.max(ahead, read.count - ++done);
  };
  await lastValueFrom(
    merge(counting(500, read), counting(500, read)).pipe(
      sink(async (n) => n, { concurrency: 4 }),
      sink(slow),
    ),
  );
  expect([done, ahead < 10]).toEqual([1000, true]);
});

test.each([[undefined], [() => {}, 4], [() => {}, { concurrency: 0 }], [() => {}, { concurency: 2 }]])(
  'sink(%o, %o) is refused',
  (work, options) => {
    expect(() => sink(work, options)).toThrow(/^sink\(\)/);
  },
);

/** Each first pass is given `finish`, to call for a path whose work is done, and may end in any way. */
test.each([
  [
    'work that fails',
    (finish) => [sink(async (path, i) => (i === 5 ? Promise.reject(new Error('down')) : finish(path)))],
  ],
  ['an operator that throws', (finish) => [map((path, i) => (i === 5 ? path.no.such : path)), sink(finish)]],
  [
    'work that later work overtakes',
    (finish) => [sink((path, i) => (i === 3 ? NEVER : finish(path)), { concurrency: 4 }), take(20)],
  ],
  [
    'take in the middle of a record',
    (finish) => [mergeMap((path) => [undefined, path]), take(7), filter(Boolean), sink(finish)],
  ],
  [
    'a second sink that fails',
    (finish) => [sink(async (path) => path), sink((path, i) => (i === 5 ? path.no.such : finish(path)))],
  ],
])('after %s, a resumed crawl gives what was not done', async (_, operators) => {
  const site = await serve(tree(31));
  const options = { db: scratch()('db'), proxy: '' };
  const done = new Set();
  const finish = (path) => nextTurn().then(() => void done.add(path));
  const first = crawl(site.url('/0'), options).pipe(
    map(({ url }) => pathOf(url)),
    ...operators(finish),
  );
  await lastValueFrom(first).catch(() => {});
  const before = [...done];
  const { paths } = await crawled(site.url('/0'), options);
  expect([...new Set([...before, ...paths])].sort()).toEqual(treePaths(31));
  expect(paths).not.toContain('/0');
});

test('a crawl waits for its sink, and a finished one gives nothing again', async () => {
  const site = await serve(tree(700, { fan: 700 }));
  const options = { db: scratch()('db'), proxy: '' };
  const { onProgress, stalled } = watchForStall(192);
  const works = await collect(crawl(site.url('/0'), { ...options, onProgress }).pipe(sink(() => stalled)));
  expect([works.length, works[0] < 300]).toEqual([700, true]);
  expect((await crawled(site.url('/0'), options)).paths).toEqual([]);

  const saved = await openStore(options.db);
  let [read, ahead] = [0, 0];
  const slow = (_, i) => nextTurn().then(() => (ahead = Math.max(ahead, read - i)));
  await lastValueFrom(
    saved.records().pipe(
      map(() => read++),
      sink(slow, { concurrency: 3 }),
    ),
  ).finally(() => saved.close());
  expect([read, ahead]).toEqual([700, 3]);
});

test("a sink over a record's own values leaves the record delivered", async () => {
  const site = await serve(tree(5));
  const options = { db: scratch()('db'), proxy: '' };
  const both = () => of(1, 2).pipe(sink(nextTurn));
  expect(await collect(crawl(site.url('/0'), options).pipe(mergeMap(both), sink(both)))).toHaveLength(20);
  expect((await crawled(site.url('/0'), options)).paths).toEqual([]);
});
