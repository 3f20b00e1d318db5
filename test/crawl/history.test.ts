import fs from 'node:fs';
import { expect, test } from 'vitest';
import { stage } from '../../operators/index.js';
import { connect } from '../../src/store/open.js';
import { rxcrawl } from '../support/command.js';
import { crawled, pathOf, savedIn } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, serve, typed } from '../support/site.js';

const versions = async (db, path) =>
  (await savedIn(db, { history: true, fields: 'text' })).records
    .filter(({ url }) => pathOf(url) === path)
    .map(({ text, status }) => text ?? status);

async function rowCounts(db) {
  const store = await connect({ db, crawl: 'default' }, { log: {} });
  const tables = await Promise.all(['records', 'digests', 'held'].map((table) => store.range(table, { limit: 1000 })));
  await store.close();
  return tables.map((rows) => rows.length);
}

async function watched(options = {}) {
  const clock = { day: 0 };
  const site = await serve({
    '/': anchors('edited', 'removed', 'token', 'flips', 'flaky'),
    '/edited': () => `edition ${Math.min(clock.day, 4)}`,
    '/removed': () => (clock.day > 1 ? { status: 404 } : 'last words'),
    '/token': () => `<input type=hidden value=${clock.day}>steady`,
    '/flips': () => (clock.day === 2 ? 'off' : 'on'),
    '/flaky': () => (clock.day > 1 ? { status: 400 } : 'fine'),
  });
  const db = scratch()('db');
  const until = async (day) => {
    while (clock.day++ < day) await crawled(site.url(), { db, refresh: true, ...options });
    clock.day = day;
  };
  return { db, until };
}

test('every version that was replaced or removed is kept, and only real changes take room', async () => {
  const { db, until } = await watched();
  await until(4);
  expect(await versions(db, '/edited')).toEqual(['edition 1', 'edition 2', 'edition 3', 'edition 4']);
  expect(await versions(db, '/removed')).toEqual(['last words', 404]);
  expect(await versions(db, '/flips')).toEqual(['on', 'off', 'on']);
  expect(await versions(db, '/token')).toEqual(['steady']);
  expect((await savedIn(db)).records).toHaveLength(6);
  const rows = await rowCounts(db);
  await until(6);
  expect(await rowCounts(db)).toEqual(rows);
});

test('keep bounds the versions, and a 404 pushes none out', async () => {
  const { db, until } = await watched({ keep: 2 });
  await until(4);
  expect(await versions(db, '/edited')).toEqual(['edition 3', 'edition 4']);
  expect(await versions(db, '/flips')).toEqual(['off', 'on']);
  expect(await versions(db, '/removed')).toEqual(['last words', 404]);
});

test.each([
  ['the title', (day) => `<title>Stock ${day}</title>Pot`, {}, /^-title: Stock 1\n\+title: Stock 2$/m],
  ['selected data', (day) => `<img alt=v${day}>`, { select: 'alt=img@alt' }, /^-data.alt: "v1"\n\+data.alt: "v2"$/m],
  ['items', (day) => `<img alt=v${day}>`, { each: 'body', select: 'alt=img@alt' }, /^\+item: {"alt":"v2"}$/m],
  [
    'a page that lacks the content selector',
    (day) => `<p>same<p>day ${day}`,
    { content: 'main' },
    /^ same\n-day 1\n\+day 2$/m,
  ],
])('a change is seen in %s, and the diff shows it', async (_, page, options, diff) => {
  const site = await serve({ '/': ({ nth }) => page(Math.min(nth, 2)) });
  const run = async () => (await crawled(site.url(), { db, refresh: true, fields: 'diff', ...options })).records[0];
  const db = scratch()('db');
  await run();
  expect(await run()).toMatchObject({ change: 'changed', diff: expect.stringMatching(diff) });
  expect(await run()).not.toHaveProperty('diff');
});

test('a new selector is no change, and other types leave a saved file in place', async () => {
  const site = await serve({ '/': `<h1>Rates</h1>${anchors('a.pdf')}`, '/a.pdf': typed('application/pdf', '%PDF') });
  const db = scratch()('db');
  await crawled(site.url(), { db, saveType: 'application/pdf' });
  const { records } = await crawled(site.url(), { db, refresh: true, saveType: 'image/*', select: 'name=h1' });
  expect(records.map(({ change }) => change)).toEqual(['unchanged', 'unchanged']);
  expect(await rowCounts(db)).toEqual([2, 2, 0]);
});

test('a 304 updates every saved header but those that describe the body', async () => {
  const site = await serve({
    '/': ({ nth }) =>
      nth === 1
        ? { headers: { etag: '"a"', 'x-build': '1' }, body: 'tea' }
        : { status: 304, headers: { 'x-build': '2', 'content-type': 'text/plain' } },
  });
  const options = { db: scratch()('db'), refresh: true, fields: 'headers' };
  await crawled(site.url(), options);
  expect((await crawled(site.url(), options)).at('/').headers).toMatchObject({
    'x-build': '2',
    'content-type': 'text/html; charset=utf-8',
  });
});

test('a duplicate shares its body, outlives the original, and has its links followed', async () => {
  let day = 1;
  const same = `Same words ${anchors('next')}`;
  const site = await serve({
    '/a/': () => (day === 1 ? same : 'Rewritten'),
    '/b/': same,
    '/a/next': '',
    '/b/next': '',
  });
  const options = { db: scratch()('db'), perHost: 1, keep: 1 };
  const { at, paths } = await crawled([site.url('/a/'), site.url('/b/')], options);
  expect(paths.map((path) => at(path).duplicateOf)).toEqual([undefined, undefined, site.url('/a/'), undefined]);
  expect((await rowCounts(options.db))[1]).toBe(2);
  day = 2;
  await crawled(site.url('/a/'), { ...options, refresh: true });
  expect((await savedIn(options.db, { fields: 'html' })).at('/b/').html).toBe(same);
});

test('a refreshed listing gives its detail page the new context', async () => {
  let price = 1;
  const site = await serve({ '/': () => `${price}`, '/pot': 'Pot' });
  const stages = stage((page) =>
    page.context ? page.items.push(page.context) : page.enqueue({ url: 'pot', context: page.text }),
  );
  const options = { db: scratch()('db'), stages };
  await crawled(site.url(), options);
  for (const refreshDepth of [9, 0]) {
    price++;
    await crawled(site.url(), { ...options, refreshDepth });
    expect((await savedIn(options.db)).at('/pot').items).toEqual([`${price}`]);
  }
});

test("an unchanged page keeps what an earlier run's stages made, and a further rule for items is no change", async () => {
  const site = await serve({ '/': '<li><b>Pot</b><i>9</i>' });
  const db = scratch()('db');
  await crawled(site.url(), {
    db,
    each: 'li',
    select: 'name=b',
    stages: stage((page) => Object.assign(page.data, { own: 1 })),
  });
  const { records } = await crawled(site.url(), { db, refresh: true, select: ['name=b', 'price=i'] });
  expect(records).toMatchObject([{ change: 'unchanged', data: { own: 1 } }]);
  expect((await rxcrawl('export', db, '--select', 'all=:scope', '--format', 'csv')).stdout).toContain(',Pot,9,Pot9');
});

test('with a keyword, a kept page that goes or loses it is reported once', async () => {
  let day = 1;
  const site = await serve({
    '/': anchors('a', 'b'),
    '/a': () => (day > 1 ? 'coffee' : 'tea'),
    '/b': () => (day > 1 ? { status: 404 } : 'tea'),
  });
  const run = async () =>
    (await crawled(site.url(), { db, keyword: 'tea', refresh: true })).records.map(({ change }) => change);
  const db = scratch()('db');
  await run();
  day = 2;
  expect([await run(), await run()]).toEqual([['changed', 'gone'], []]);
});

test.each([[{ status: 404 }], ['Not found']])('an asset that turns into %o is kept', async (answer) => {
  const site = await serve({
    '/': '<img src=a.png>',
    '/a.png': ({ nth }) => (nth > 1 ? answer : typed('image/png', 'png')),
  });
  const options = { db: scratch()('db'), assets: true, refresh: true };
  await crawled(site.url(), options);
  expect((await crawled(site.url(), options)).summary.changes).toMatchObject({ gone: 0, changed: 0, failed: 1 });
  expect((await savedIn(options.db)).at('/a.png')).toMatchObject({ contentType: 'image/png', bytes: 3 });
});

test('a holding page does not empty a Markdown folder that has no store', async () => {
  const pages = { '/': `Home ${anchors('a', 'b', 'c')}`, '/a': 'Assam', '/b': 'Bancha', '/c': 'Ceylon' };
  const site = await serve(pages);
  const output = scratch()('out');
  await crawled(site.url(), { format: 'markdown', output });
  pages['/'] = 'Back soon';
  await crawled(site.url(), { format: 'markdown', output });
  expect(fs.readdirSync(output, { recursive: true }).filter((name) => name.endsWith('.md'))).toHaveLength(4);
});
