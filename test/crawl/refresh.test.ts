import { expect, test } from 'vitest';
import { crawl } from '../../src/index.js';
import { crawled, pathOf, savedIn, view } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, moved, serve, tree, treePaths } from '../support/site.js';

const changes = ({ records }) => Object.fromEntries(records.map(({ url, change }) => [pathOf(url), change]));

const savedPages = (db) => savedIn(db, { fields: 'html' });

test('a refresh says what changed, by the text within the content selector', async () => {
  let day = 1;
  const site = await serve({
    '/': () => `<main>front</main>${anchors('nonce', 'edited', 'removed', 'moved', 'missing', day > 1 ? 'added' : [])}`,
    '/nonce': () => `<script nonce=${day}></script><main>same</main><footer>day ${day}</footer>`,
    '/edited': () => `<main>day ${day}</main>`,
    '/removed': () => (day > 1 ? { status: 410 } : 'here'),
    '/moved': () => (day > 1 ? moved('/') : 'here'),
    '/added': 'new',
  });
  const options = { db: scratch()('db'), content: 'main' };
  await crawled(site.url(), options);
  day = 2;
  const result = await crawled(site.url(), { ...options, refresh: true });
  expect(changes(result)).toEqual({
    '/': 'unchanged',
    '/nonce': 'unchanged',
    '/edited': 'changed',
    '/removed': 'gone',
    '/moved': 'changed',
    '/missing': 'unchanged',
    '/added': 'new',
  });
  expect(result.summary.totals).toMatchObject({ visited: 7, statuses: { 200: 4, 302: 1, 404: 1, 410: 1 } });
  expect((await savedPages(options.db)).paths).toEqual(result.paths);
});

test.each([
  ['etag', '"v1"', 'if-none-match'],
  ['last-modified', 'Sun, 06 Nov 1994 08:49:37 GMT', 'if-modified-since'],
])('with %s it asks conditionally, and a 304 gives the saved page', async (validator, value, condition) => {
  const site = await serve({
    '/': ({ request }) =>
      request.headers[condition] === value ? { status: 304 } : { headers: { [validator]: value }, body: '<h1>Tea' },
  });
  const options = { db: scratch()('db'), refresh: true, select: 'name=h1' };
  for (const change of ['new', 'unchanged', 'unchanged']) {
    expect((await crawled(site.url(), options)).records).toMatchObject([
      { status: 200, change, data: { name: 'Tea' } },
    ]);
  }
  expect(site.requests.filter(({ headers }) => headers[condition] === value)).toHaveLength(2);
});

test('the old copy survives a failed fetch, which retryFailed then mends', async () => {
  const site = await serve({ '/': anchors('a'), '/a': ({ nth }) => (nth === 2 ? { status: 500 } : `copy ${nth}`) });
  const options = { db: scratch()('db'), tries: 1 };
  await crawled(site.url(), options);
  expect((await crawled(site.url(), { ...options, refresh: true })).at('/a').status).toBe(500);
  expect((await savedPages(options.db)).at('/a').html).toBe('copy 1');
  await crawled(site.url(), { ...options, retryFailed: true });
  const { paths, at } = await savedPages(options.db);
  expect([paths, at('/a').html]).toEqual([['/', '/a'], 'copy 3']);
});

test('an interrupted refresh resumes, and is not held back by a used-up page limit', async () => {
  const site = await serve(tree(900, { fan: 30 }));
  const options = { db: scratch()('db'), maxPages: 600 };
  const { paths } = await crawled(site.url('/0'), options);
  const records = [];
  for await (const record of crawl(site.url('/0'), { ...options, refresh: true }))
    if (records.push(record) === 50) break;
  // The record on which a loop is left comes again.
  records.pop();
  records.push(...(await crawled(site.url('/0'), { ...options, refresh: true })).records);
  expect(view(records).paths).toEqual(paths);
});

test('refreshDepth 0 with a keyword fetches the front page and what is new, and no old article', async () => {
  let size = 4;
  const site = await serve((path) => tree(size, { fan: 100, filler: path === '/0' ? '' : 'tea' })(path));
  const options = { db: scratch()('db'), keyword: 'tea', refreshDepth: 0 };
  await crawled(site.url('/0'), options);
  size = 6;
  expect(changes(await crawled(site.url('/0'), options))).toEqual({ '/4': 'new', '/5': 'new' });
  expect(site.asked()).toEqual(['/0', ...treePaths(6)]);
});
