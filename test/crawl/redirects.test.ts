import { expect, test } from 'vitest';
import { crawled } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, moved, serve } from '../support/site.js';

test.each([301, 302, 303, 307, 308])('%i is a record, and its target has the same depth', async (status) => {
  const site = await serve({ '/': anchors('old'), '/old': moved('new', status), '/new': 'here' });
  const result = await crawled(site.url(), { depth: 1 });
  expect(result.at('/old')).toMatchObject({ outcome: 'redirect', status, location: site.url('/new') });
  expect(result.at('/new')).toMatchObject({ outcome: 'ok', depth: 1, parent: site.url('/old') });
});

test('a target passes the same gate as a link', async () => {
  const other = await serve({ '/': 'other' });
  const site = await serve({
    '/robots.txt': 'User-agent: *\nDisallow: /barred',
    '/': anchors('1', '2', '3', '4', '5', 'seen'),
    '/1': moved(other.url()),
    '/2': moved('/excluded'),
    '/3': moved('/barred'),
    '/4': moved('/seen'),
    '/5': moved('mailto:x@shop.test'),
    '/seen': 'seen',
  });
  const { paths, summary } = await crawled(site.url(), { exclude: 'excluded' });
  expect(paths).toEqual(['/', '/1', '/2', '/3', '/4', '/5', '/seen']);
  expect([site.asked(), other.requests]).toEqual([paths, []]);
  expect(summary.totals.skipped).toEqual({ scope: 1, exclude: 1, robots: 1 });
});

test.each([[['x']], [['x', 'y']]])('a loop entered at %o is named once', async (entries) => {
  const site = await serve({ '/': anchors(entries), '/x': moved('/y'), '/y': moved('/x') });
  const { records } = await crawled(site.url());
  expect(records.map(({ outcome, error }) => error?.code ?? outcome).sort()).toEqual([
    'ok',
    'redirect',
    'redirect-loop',
  ]);
});

test('an endless chain ends at maxRedirects', async () => {
  const site = await serve((path) => moved(`/${Number(path.slice(1)) + 1}`));
  const result = await crawled(site.url('/0'), { maxRedirects: 2, robots: false });
  expect([result.paths, result.at('/2').error.code]).toEqual([['/0', '/1', '/2'], 'too-many-redirects']);
});

const walled =
  (body) =>
  ({ request }) =>
    request.headers.cookie === 'pass=1' ? body : moved('/gate');
const gated = () =>
  serve({ '/': walled(anchors('a')), '/a': walled('a'), '/gate': moved('/', 302, { 'set-cookie': 'pass=1' }) });

test('a chain that comes back with a cookie gives the URL one record, its final answer', async () => {
  const { paths, ok } = await crawled((await gated()).url());
  expect([paths, ok]).toEqual([
    ['/', '/a', '/gate'],
    ['/', '/a'],
  ]);
});

test.each([
  ['the first', (asked) => asked[0]],
  ['the last', (asked) => asked.at(-1)],
])('URLs that reach a gate together all get their pages, where it sends back %s', async (_name, choose) => {
  const asked = [];
  const site = await serve((path) => ({ request }) => {
    if (path === '/') return anchors('a', 'b', 'c', 'd');
    if (path === '/gate') return moved(choose(asked), 302, { 'set-cookie': 'pass=1' });
    if (request.headers.cookie === 'pass=1') return 'page';
    asked.push(path);
    return moved('/gate');
  });
  const { paths, ok } = await crawled(site.url(), { robots: false });
  expect(asked.length).toBeGreaterThan(1);
  expect(ok).toEqual(['/', '/a', '/b', '/c', '/d']);
  expect(paths).toEqual([...ok, '/gate']);
});

test.each([
  ['a page', 'here'],
  ['a redirect that sets a cookie', moved('/end', 302, { 'set-cookie': 'seen=1' })],
])('URLs that reach %s together are asked for once', async (_name, target) => {
  const olds = ['/1', '/2', '/3', '/4'];
  const site = await serve((path) => ({ '/': anchors(olds), '/new': target, '/end': 'end' })[path] ?? moved('/new'));
  const { paths } = await crawled(site.url(), { robots: false });
  expect(paths).toEqual(expect.arrayContaining(olds));
  expect(site.asked()).toEqual(paths);
});

test('a later run, which has no cookies, passes the same gate again', async () => {
  const site = await gated();
  const db = scratch()('db');
  await crawled(site.url(), { db });
  const { records } = await crawled(site.url(), { db, refresh: true });
  expect(records.filter(({ outcome }) => outcome === 'ok').map(({ change }) => change)).toEqual([
    'unchanged',
    'unchanged',
  ]);
});

test('a cookie that changes on every hop does not loop for ever', async () => {
  const site = await serve({ '/': ({ nth }) => moved('/', 302, { 'set-cookie': `n=${nth}` }) });
  const { records } = await crawled(site.url(), { maxRedirects: 4 });
  expect([records.map(({ error }) => error.code), site.count('/')]).toEqual([['too-many-redirects'], 5]);
});

test('a target goes before the other links, so that a page limit is not spent on redirects alone', async () => {
  const links = anchors(Array.from({ length: 3000 }, (_, i) => `/${i}`));
  const site = await serve((path) => (path === '/' ? links : path.endsWith('/') ? 'page' : moved(`${path}/`)));
  const { ok } = await crawled(site.url(), { maxPages: 1000, robots: false });
  expect(ok.length).toBeGreaterThan(350);
});
