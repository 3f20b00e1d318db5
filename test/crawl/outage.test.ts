import { describe, expect, test } from 'vitest';
import { rxcrawl } from '../support/command.js';
import { crawled, savedIn } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, moved, range, serve } from '../support/site.js';

const NAMES = range(20, (i) => `/story-${String.fromCharCode(97 + i)}`);
const SIGN_IN = '<title>Sign in</title><form><input type="password" name="pass"></form>';
const healthy = (path) => {
  if (path === '/') return `<h1>Front</h1>${anchors(NAMES)}`;
  return NAMES.includes(path) ? `<p>All about ${path.at(-1).repeat(3)}` : undefined;
};
const butRoot = (pages) => (path) => (path === '/' ? healthy(path) : pages(path));

/** A site that has been crawled while healthy, and now serves `pages`. */
async function changedSite(pages) {
  const state = { pages: healthy };
  const site = await serve((path) => (path === '/robots.txt' ? undefined : state.pages(path)));
  const db = scratch()('db');
  await crawled(site.url(), { db });
  const before = await savedIn(db, { fields: 'html' });
  state.pages = pages;
  const refresh = (options) => crawled(site.url(), { db, refresh: true, tries: 1, hostPatienceMs: 200, ...options });
  return { site, db, state, before, refresh };
}

describe('nothing is replaced', () => {
  let requests = 0;
  test.each([
    ['a redirect to a page that is down', (path) => (path === '/down' ? { status: 503 } : moved('/down'))],
    ['a redirect to a page that is up', (path) => (path === '/down' ? 'Back soon' : moved('/down'))],
    ['a login for each page', butRoot((path) => (path.startsWith('/in?') ? SIGN_IN + path : moved(`/in?to=${path}`)))],
    ['a permanent redirect to a login', butRoot((path) => (path === '/in' ? SIGN_IN : moved('/in', 301)))],
    ['a login at another site', butRoot((path) => moved(`http://sso.test/in?to=${path}`))],
    ['404 for everything', () => undefined],
    [
      '404 for everything, from just after the root',
      (path) => (path === '/' && requests++ === 0 ? healthy(path) : undefined),
    ],
    [
      'a permanent redirect of everything to one page',
      (path) => (path === '/down' ? 'Back soon' : moved('/down', 301)),
    ],
    ["a server's default page", (path) => (path === '/' ? '<title>It works</title>' : undefined)],
    [
      "an error inside each page's own template",
      butRoot((path) => `<h1>${path.at(-1)}</h1><a href=/>${path.at(-1)}-list</a><p>Verbindung fehlgeschlagen`),
    ],
    ['one holding page', () => 'One moment'],
    ['a holding page with the address and a request id', butRoot((path) => `${path} is away. Id ${Math.random()}`)],
  ])('by %s', async (_, pages) => {
    const { db, state, before, refresh } = await changedSite(pages);
    const { records } = await refresh();
    const after = await savedIn(db, { fields: 'html' });
    expect(before.paths.map((path) => after.at(path).html)).toEqual(before.paths.map((path) => before.at(path).html));
    expect(records.filter(({ change }) => change === 'changed' || change === 'gone')).toEqual([]);
    expect(records.some(({ error }) => error?.code === 'outage')).toBe(true);

    state.pages = healthy;
    const { at } = await refresh();
    expect(before.paths.filter((path) => at(path).change !== 'unchanged')).toEqual([]);
  });

  test.each([
    [4, () => 'One moment', /21 different pages.*--force/s],
    [4, butRoot(() => ({ status: 400 })), /20 different pages now fail with HTTP 400/],
    [1, () => undefined, /answered 404/],
  ])('and the command exits with %i and names the cause', async (code, pages, cause) => {
    const { db } = await changedSite(pages);
    expect(await rxcrawl('--db', db, '--refresh')).toMatchObject({ code, stderr: expect.stringMatching(cause) });
  });

  test('and the site that a root sends us to for a while is not crawled', async () => {
    const status = await serve(() => anchors('/more'));
    const { refresh } = await changedSite(() => moved(status.url()));
    expect([(await refresh()).summary.outage, status.requests]).toEqual([expect.stringContaining('redirect to'), []]);
  });

  test('by a permanent redirect to a page that does not work', async () => {
    const { db, refresh } = await changedSite((path) => (path === NAMES[0] ? moved('/nowhere', 301) : healthy(path)));
    await refresh();
    expect((await savedIn(db)).at(NAMES[0]).outcome).toBe('ok');
  });

  test('on the failing site alone, where a crawl has several', async () => {
    let day = 1;
    const failing = await serve((path) => (day > 1 ? undefined : healthy(path)));
    const working = await serve({ '/news': () => `day ${day}` });
    const run = (options) => crawled([failing.url(), working.url('/news')], options);
    const db = scratch()('db');
    await run({ db });
    day = 2;
    expect((await run({ db, refresh: true })).at('/news').change).toBe('changed');
    expect((await savedIn(db)).ok).toHaveLength(22);
  });
});

test('only the suspect pages are held back, and the pages that they lead to do not stay', async () => {
  const { refresh, db, before } = await changedSite((path) => {
    if (NAMES.slice(0, 3).includes(path)) return moved(`/in?to=${path}`);
    if (path.startsWith('/in?')) return SIGN_IN + anchors('/forgot');
    if (path === NAMES[5]) return `${healthy(path)} and more ${anchors('/sequel')}`;
    return healthy(path) ?? `Welcome to ${path}`;
  });
  const { at, summary } = await refresh();
  expect([at(NAMES[0]).error.code, at(NAMES[5]).change]).toEqual(['outage', 'changed']);
  expect(summary.outage).toMatch(/3 different pages now redirect/);
  expect(summary.totals.visited).toBe(22);
  const after = await savedIn(db);
  expect(after.paths.toSorted()).toEqual([...before.paths, '/sequel'].toSorted());
  expect(after.ok).toHaveLength(22);
});

test('a refresh that robots.txt keeps from many saved pages is incomplete', async () => {
  let rules = '';
  const site = await serve((path) => (path === '/robots.txt' ? rules : healthy(path)));
  const db = scratch()('db');
  await crawled(site.url(), { db });
  rules = 'User-agent: *\nDisallow: /story-';
  expect((await crawled(site.url(), { db, refresh: true })).summary.outage).toContain('robots.txt');
  expect((await savedIn(db)).ok).toHaveLength(21);
});

describe('a real change is taken', () => {
  test.each([
    ['every page dropped', butRoot(() => ({ status: 410 })), 'gone'],
    ['every page merged into the root', butRoot(() => moved('/', 301)), 'changed'],
    ['every page edited alike', (path) => healthy(path)?.concat('<p>New footer'), 'changed'],
    [
      'the site moved',
      (path) => (path.startsWith('/v2') ? healthy(path.slice(3)) : moved(`/v2${path}`, 308)),
      'changed',
    ],
  ])('with %s', async (_, pages, change) => {
    const { refresh, db } = await changedSite(pages);
    const { at } = await refresh();
    expect(NAMES.map((path) => at(path).change)).toEqual(NAMES.map(() => change));
    expect((await savedIn(db)).at(NAMES[0]).change).toBe(change);
  });

  test('with force, whatever it looks like', async () => {
    const { refresh, db } = await changedSite(() => 'Closed for good');
    await refresh();
    await refresh({ force: true });
    expect((await savedIn(db, { fields: 'text' })).records.map(({ text }) => text)).toEqual(
      Array(21).fill('Closed for good'),
    );
  });
});
