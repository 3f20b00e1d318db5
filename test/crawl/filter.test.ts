import { describe, expect, test } from 'vitest';
import { crawled, savedIn } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, moved, serve, typed } from '../support/site.js';

/** A site on which any other path is a page. */
const open = (pages) => serve((path) => pages[path] ?? (path.match(/\.(txt|xml)$/) ? undefined : `page ${path}`));

describe('links that act', () => {
  const home = `<a href=/wipe data-method=post>x</a><a href=/post/1 data-method=delete>x</a>${anchors('/post/1/delete', '/list', '/out')}`;
  const pages = { '/': home, '/list': anchors('/post/1'), '/out': moved('/logout') };
  const header = 'Authorization: Bearer 1';

  test('are passed over, unless another page has a plain link there, until they are allowed', async () => {
    const site = await open(pages);
    const db = scratch()('db');
    const { summary } = await crawled(site.url(), { db, header, robots: false, depth: 5 });
    expect([site.asked(), summary.totals.skipped]).toEqual([['/', '/list', '/out', '/post/1'], { action: 3 }]);
    expect((await crawled(site.url(), { db, header, allowActions: true })).ok).toEqual([
      '/logout',
      '/post/1/delete',
      '/wipe',
    ]);
  });

  test('stay passed over in a later run that has no login', async () => {
    const site = await open(pages);
    const db = scratch()('db');
    await crawled(site.url(), { db, header, depth: 3 });
    await crawled(site.url(), { db, depth: 4, refresh: true });
    expect(site.asked().filter((path) => /wipe|delete|logout/.test(path))).toEqual([]);
  });
});

describe('spellings of one URL', () => {
  test('make one request, as first written, also across runs', async () => {
    const site = await open({ '/': anchors('/a?utm_source=x', '/a', '/b?y=1&x=2&v=1', '/b?x=2&y=1&v=2') });
    const options = { db: scratch()('db'), ignoreParam: 'v' };
    await crawled(site.url(), options);
    await crawled([site.url('/a?gclid=1'), site.url('/a')], options);
    expect(site.asked()).toEqual(['/', '/a?utm_source=x', '/b?y=1&x=2&v=1']);
  });

  test.each([
    ['/a', '/a?utm_source=x'],
    ['/a?utm_source=x', '/a'],
  ])('are both asked for where %s redirects to %s', async (from, to) => {
    const site = await open({ [from]: moved(to) });
    expect((await crawled(site.url(from))).ok).toEqual([to]);
  });

  test.each([
    ['robots.txt', {}],
    ['exclude', { exclude: 'utm_', robots: false }],
  ])('lose no page where %s refuses the first', async (_, options) => {
    const robots = typed('text/plain', 'User-agent: *\nDisallow: /*utm_');
    const site = await open({ '/robots.txt': robots, '/': anchors('/a?utm_source=x', '/a') });
    expect((await crawled(site.url(), options)).ok).toEqual(['/', '/a']);
  });
});

describe('a saved crawl takes', () => {
  test('narrower and wider filters', async () => {
    const site = await open({ '/': anchors('a1', 'a2', 'b1', 'b2') });
    const run = async (options) => (await crawled(site.url(), { db, maxPages: 9, ...options })).ok;
    const db = scratch()('db');
    await run({ maxPages: 1 });
    expect(await run({ include: '/a' })).toEqual(['/a1', '/a2']);
    expect(await run({ include: '/b', exclude: '2$' })).toEqual(['/b1']);
    expect(await run({ include: '.', exclude: 'none' })).toEqual(['/b2']);
  });

  test('another scope', async () => {
    const site = await open({ '/docs/': anchors('a', '/about', '/blog'), '/blog': anchors('/post') });
    const run = async (options) => (await crawled(site.url('/docs/'), { db, ...options })).ok;
    const db = scratch()('db');
    await run({ scope: 'host', maxPages: 1 });
    expect(await run({ scope: 'path', maxPages: 9 })).toEqual(['/docs/a']);
    expect(await run({ scope: 'host' })).toEqual(['/about', '/blog', '/post']);
  });

  test('a new type, and fetches only those files', async () => {
    const site = await serve({
      '/': anchors('a.pdf', 'b.zip'),
      '/a.pdf': typed('application/pdf', '%PDF'),
      '/b.zip': typed('application/zip', 'PK'),
    });
    const db = scratch()('db');
    await crawled(site.url(), { db });
    expect((await crawled(site.url(), { db, saveType: 'application/pdf' })).ok).toEqual(['/a.pdf']);
    expect((await savedIn(db, { history: true })).paths).toEqual(['/', '/a.pdf', '/b.zip']);
  });
});

describe('assets', () => {
  const picture = typed('image/png', 'png');
  const pages = {
    '/docs/': `<link rel=stylesheet href=/s.css><a href=big.png><img src=big.png></a><object data=page></object>${anchors('page')}`,
    '/docs/page': `<img src=/shut.png>${anchors('last')}`,
    '/s.css': typed('text/css', '@import "t.css"'),
    '/t.css': typed('text/css', 'p { background: url(old.png) }'),
    '/old.png': moved('/new.png'),
    '/new.png': picture,
    '/docs/big.png': picture,
    '/robots.txt': typed('text/plain', 'User-agent: *\nDisallow: /shut'),
  };
  const ASSETS = ['/docs/big.png', '/new.png', '/s.css', '/t.css'];

  test('are saved past the scope, the depth and the page limit, each with one record', async () => {
    const site = await open(pages);
    const options = { db: scratch()('db'), assets: true, scope: 'path', depth: 0, maxPages: 1 };
    const { records, ok } = await crawled(site.url('/docs/'), options);
    expect(ok.filter((path) => /\./.test(path))).toEqual(ASSETS);
    expect(records.filter(({ asset }) => !asset)).toHaveLength(1);
  });

  test('that are also linked pages are crawled as pages, and robots.txt holds', async () => {
    const site = await open(pages);
    const { ok } = await crawled(site.url('/docs/'), { db: scratch()('db'), assets: true });
    expect(ok).toEqual([...ASSETS, '/docs/', '/docs/last', '/docs/page'].sort());
  });

  test('are added to a saved crawl with no page fetched again', async () => {
    const site = await open(pages);
    const db = scratch()('db');
    await crawled(site.url('/docs/'), { db, scope: 'path' });
    expect((await crawled(site.url('/docs/'), { db, assets: true })).ok).toEqual(ASSETS);
    expect([site.count('/docs/'), site.count('/docs/page')]).toEqual([1, 1]);
  });

  test('past the limit fail their page alone, and do not stop a saved crawl', async () => {
    const flood = `<base href="/${'a'.repeat(8000)}/">${Array.from({ length: 20_000 }, (_, i) => `<img src=${i}>`).join('')}`;
    const site = await open({ '/': anchors('flood', 'fine'), '/flood': flood });
    const fresh = await crawled(site.url(), { db: scratch()('db'), assets: true });
    expect([fresh.ok, fresh.at('/flood').error.code]).toEqual([['/', '/fine'], 'too-large']);
    const db = scratch()('db');
    await crawled(site.url(), { db });
    expect((await crawled(site.url(), { db, assets: true })).summary.ending).toBe('done');
  });

  test('on another host get no secret, and meet the guard on private addresses', async () => {
    const cdn = await serve({ '/logo': picture }, { address: '127.0.0.2' });
    const site = await open({ '/': `<img src=${cdn.url('/logo')}>` });
    const options = { assets: true, header: 'X-Key: secret' };
    expect((await crawled(site.url(), { ...options, db: scratch()('db') })).at('/logo').error.code).toBe(
      'private-address',
    );
    await crawled(site.url(), { ...options, db: scratch()('db'), allowPrivate: true });
    expect(cdn.requests.map(({ headers }) => headers['x-key'])).toEqual([undefined, undefined]);
  });
});

test("a sitemap in the root's folder is read, and the lack of one is no warning", async () => {
  const site = await serve((path) =>
    path === '/a/sitemap.xml' ? typed('text/plain', site.url('/a/orphan')) : path.endsWith('.xml') ? undefined : 'x',
  );
  const warnings = [];
  const { ok } = await crawled([site.url('/a/'), site.url('/b/')], {
    sitemap: true,
    log: { warn: (line) => warnings.push(line) },
  });
  expect([ok, warnings.filter((line) => line.includes('/b/'))]).toEqual([['/a/', '/a/orphan', '/b/'], []]);
});
