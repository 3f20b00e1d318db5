// A store of each released format, as that release left it: halfway through a crawl of the site below.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { openStore } from '../../src/index.js';
import { all, crawled, view } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, moved, serve } from '../support/site.js';

const STORES = new URL('released/', import.meta.url);
const ROOT = 'http://shop.test/';
const PAGES = {
  '/': `<title>茶 shop</title>${anchors('old', 'gone', 'a', 'b', 'http://far.test/')}`,
  '/old': moved('/new'),
  '/new': `<title>New</title>${anchors('deep')}`,
  '/a': 'a',
  '/b': 'b',
  '/deep': 'deep',
};

test.each(fs.readdirSync(STORES))('a store of %s opens whole, and its crawl goes on', async (name) => {
  const db = scratch()('db');
  fs.cpSync(new URL(name, STORES), db, { recursive: true });
  const saved = await openStore(db);
  const before = view(await all(saved.records()));
  const home = await saved.page(ROOT);
  await saved.close();
  expect(before.records.map(({ outcome }) => outcome).sort()).toEqual(['http-error', 'ok', 'ok', 'redirect']);
  expect([home.record.title, home.body.toString(), home.headers['content-type']]).toEqual([
    '茶 shop',
    PAGES['/'],
    expect.any(String),
  ]);

  const proxy = await serve((url) => PAGES[new URL(url).pathname]);
  const after = await crawled(ROOT, { db, depth: 2, proxy: proxy.url() });
  expect([...before.paths, ...after.paths].sort()).toEqual(['/', '/a', '/b', '/deep', '/gone', '/new', '/old']);
  expect(after.summary.totals).toMatchObject({ visited: 7, queued: 0, skipped: { scope: 1 } });
});
