import { expect, test } from 'vitest';
import { crawled } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, moved, SILENCE, serve, tree, treePaths } from '../support/site.js';

test('depth is exact when the short path is the slow one, and nothing is fetched twice', async () => {
  const site = await serve({
    '/': anchors('slow', 'a'),
    '/slow': { delayMs: 400, body: anchors('meet') },
    '/a': anchors('b'),
    '/b': anchors('meet'),
    '/meet': anchors('moved'),
    '/moved': moved('/last'),
    '/last': anchors('beyond'),
  });
  const { paths } = await crawled(site.url(), { depth: 3 });
  expect(paths).toEqual(['/', '/a', '/b', '/last', '/meet', '/moved', '/slow']);
  expect(site.asked()).toEqual(paths);
});

test('a greater depth, or none, extends a saved crawl', async () => {
  const site = await serve(tree(100, { fan: 3 }));
  const db = scratch()('db');
  const counts = [];
  for (const depth of [1, 1, 2, undefined]) counts.push((await crawled(site.url('/0'), { db, depth })).records.length);
  expect(counts).toEqual([4, 0, 9, 87]);
  expect(site.asked()).toEqual(treePaths(100));
});

test('a smaller depth holds back what an earlier run queued', async () => {
  const site = await serve(tree(40, { fan: 3 }));
  const db = scratch()('db');
  await crawled(site.url('/0'), { db, maxPages: 3, perHost: 1 });
  expect((await crawled(site.url('/0'), { db, depth: 1 })).paths).toEqual(['/3']);
  expect((await crawled(site.url('/0'), { db })).records).toHaveLength(36);
});

test('a further root extends a saved crawl, through pages that it already has', async () => {
  const site = await serve((path) => anchors(`/${Number(path.slice(1)) + 1}`));
  const options = { db: scratch()('db'), depth: 2, robots: false };
  await crawled(site.url('/0'), options);
  expect((await crawled([site.url('/0'), site.url('/1')], options)).paths).toEqual(['/3']);
  expect(site.asked()).toEqual(treePaths(4));
});

test('maxPages is exact, counts redirects, and can be raised', async () => {
  const pages = tree(200, { fan: 20, delayMs: 3 });
  const site = await serve((path) => (/^\/\d*[27]$/.test(path) ? moved(`${path}/`) : pages(path)));
  const db = scratch()('db');
  const first = await crawled(site.url('/0'), { db, maxPages: 15 });
  expect([first.records.length, site.asked().length, first.summary.ending]).toEqual([15, 15, 'max-pages']);
  const second = await crawled(site.url('/0'), { db, maxPages: 40 });
  expect([...first.paths, ...second.paths].sort()).toEqual(site.asked());
  expect(new Set(site.asked()).size).toBe(40);
});

test('maxPagesPerHost is exact for each host, and can be raised', async () => {
  const sites = [await serve(tree(50, { fan: 20 })), await serve(tree(3))];
  const roots = sites.map((site) => site.url('/0'));
  const db = scratch()('db');
  const { summary } = await crawled(roots, { db, maxPagesPerHost: 7 });
  expect([sites.map((site) => site.asked().length), summary.unreachable]).toEqual([[7, 3], []]);
  expect((await crawled(roots, { db, maxPagesPerHost: 9 })).records).toHaveLength(2);
});

test('maxTimeMs ends a run whose requests hang, and leaves their URLs queued', async () => {
  const site = await serve({ '/': SILENCE });
  const { records, summary } = await crawled(site.url(), { maxTimeMs: 300 });
  expect([records, summary.ending, summary.totals.queued]).toEqual([[], 'max-time', 1]);
});

test.each([true, false])(
  'a run that lacks the permission for a private host keeps its URLs (robots: %s)',
  async (robots) => {
    const inner = await serve(tree(9), { address: '127.0.0.2' });
    const root = (await serve({ '/': `<a href="${inner.url('/0')}"></a>` })).url();
    const options = { db: scratch()('db'), robots, scope: 'any' };
    await crawled(root, { ...options, allowPrivate: true, maxPages: 2 });
    const { summary } = await crawled(root, options);
    expect([summary.totals.failed, summary.unreachable]).toMatchObject([0, [{ host: inner.host }]]);
    expect((await crawled(root, { ...options, allowPrivate: true })).ok).toHaveLength(8);
  },
);
