import { describe, expect, test } from 'vitest';
import { stage } from '../../operators/index.js';
import { crawled, savedIn } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, moved, serve, tree, treePaths, typed } from '../support/site.js';

const itemsOf = ({ records }) => records.flatMap(({ items }) => items ?? []);
const atRoot = (work) => stage((page) => (page.depth === 0 ? work(page) : void page.items.push(page.context ?? null)));
const echo = async ({ request }) =>
  `<title>${request.method} ${request.headers['content-type']} ${Buffer.concat(await request.toArray())}</title>`;

describe('context', () => {
  test('survives a redirect, a restart, a depth limit and a refresh, and is there on the saved crawl', async () => {
    const site = await serve({ '/': anchors('go'), '/go': moved('/end'), '/end': 'end' });
    const options = { db: scratch()('db'), stages: atRoot((page) => page.enqueue({ url: 'go', context: { id: 1 } })) };
    await crawled(site.url(), { ...options, depth: 0 });
    expect(itemsOf(await crawled(site.url(), { ...options, depth: 1 }))).toEqual([{ id: 1 }]);
    expect(itemsOf(await crawled(site.url(), { ...options, refresh: true }))).toEqual([{ id: 1 }]);
    expect(itemsOf(await savedIn(options.db, { stages: options.stages }))).toEqual([{ id: 1 }]);
  });

  test('of the first request to be queued wins', async () => {
    const site = await serve({ '/': 'x', '/a': 'a' });
    const stages = atRoot((page) => [1, 2].map((context) => page.enqueue({ url: '/a', context })));
    expect(itemsOf(await crawled(site.url(), { stages }))).toEqual([1]);
  });
});

test('an enqueued request passes the scope, robots.txt and the rule on actions', async () => {
  const site = await serve({ '/': 'x', '/robots.txt': typed('text/plain', 'User-agent: *\nDisallow: /shut') });
  const urls = ['http://other.test/', '/shut', '/?add-to-cart=1'];
  const { summary } = await crawled(site.url(), { stages: atRoot((page) => urls.map((url) => page.enqueue({ url }))) });
  expect([site.asked(), summary.totals.skipped]).toEqual([['/'], { scope: 1, robots: 1, action: 1 }]);
});

describe('a POST', () => {
  test('is told from others by its method and body, and is not refreshed', async () => {
    const site = await serve({ '/': 'x', '/find': echo });
    const requests = [
      {},
      { form: { q: ['a b', 2] } },
      { form: { q: ['a b', 2] } },
      { json: [1] },
      { json: [1], method: 'put' },
    ];
    const options = {
      db: scratch()('db'),
      stages: atRoot((page) => requests.map((each) => page.enqueue({ url: '/find', ...each }))),
    };
    const { records } = await crawled(site.url(), options);
    expect(
      records
        .slice(1)
        .map(({ method, title }) => [method, title])
        .sort(),
    ).toEqual([
      [undefined, 'GET undefined'],
      ['POST', 'POST application/json [1]'],
      ['POST', 'POST application/x-www-form-urlencoded q=a+b&q=2'],
      ['PUT', 'PUT application/json [1]'],
    ]);
    await crawled(site.url(), { ...options, refresh: true });
    expect([site.count('/find'), (await savedIn(options.db)).records.length]).toEqual([5, 5]);
  });

  test.each([
    [302, 'GET undefined'],
    [303, 'GET undefined'],
    [307, 'POST application/json 1'],
  ])('is redirected by a %i as in a browser', async (status, title) => {
    const site = await serve({ '/form': moved('/done', status), '/done': echo });
    expect((await crawled({ url: site.url('/form'), json: 1 })).at('/done').title).toBe(title);
  });

  test('may redirect to a GET of its own URL', async () => {
    const site = await serve({ '/': ({ request }) => (request.method === 'POST' ? moved('/', 303) : 'thanks') });
    const { records } = await crawled({ url: site.url(), form: {} });
    expect(records.map(({ outcome }) => outcome)).toEqual(['redirect', 'ok']);
  });

  test('that failed is sent again only for retryFailed', async () => {
    const site = await serve({ '/': { status: 500 } });
    const [root, db] = [{ url: site.url(), form: { a: 1 } }, scratch()('db')];
    await crawled(root, { db });
    await crawled(root, { db });
    expect(site.count('/')).toBe(1);
    await crawled(root, { db, retryFailed: true });
    expect(site.count('/')).toBe(2);
  });
});

describe('other types', () => {
  test('reach the stages when accepted, also on the saved crawl', async () => {
    const site = await serve({
      '/': typed('application/json', '\ufeff{"next":"list.xml"}'),
      '/list.xml': typed('application/xml', '<List><Name>Sencha</Name></List>'),
    });
    const stages = stage((page) =>
      page.contentType === 'application/json'
        ? page.enqueue(page.json().next)
        : page.items.push(...page.select('Name')),
    );
    const db = scratch()('db');
    expect(itemsOf(await crawled(site.url(), { db, accept: 'application/*', stages }))).toEqual(['Sencha']);
    expect(itemsOf(await savedIn(db, { stages }))).toEqual(['Sencha']);
  });

  test('a feed as a root gives its entries, and at refreshDepth 0 the new ones', async () => {
    const entries = ['/one'];
    const feed = () =>
      JSON.stringify({ version: 'https://jsonfeed.org/version/1.1', items: entries.map((url) => ({ url })) });
    const site = await serve((path) => (path === '/feed' ? typed('application/json', feed()) : `story ${path}`));
    const options = { db: scratch()('db'), refreshDepth: 0, robots: false };
    expect((await crawled(site.url('/feed'), options)).ok).toEqual(['/feed', '/one']);
    entries.push('/two');
    expect((await crawled(site.url('/feed'), options)).ok).toEqual(['/feed', '/two']);
  });
});

describe('normalize', () => {
  const normalize = (url) => (url.pathname === '/never' ? undefined : new URL(url.pathname.toLowerCase(), url));

  test('sees roots, links, requests, redirect targets and sitemap entries', async () => {
    const site = await serve(
      (path) =>
        ({
          '/': anchors('/A', '/a?x', '/go', '/never'),
          '/go': moved('/B'),
          '/sitemap.xml': typed('text/plain', site.url('/C')),
        })[path] ?? 'page',
    );
    await crawled(site.url('/?x'), { normalize, sitemap: true, stages: atRoot((page) => page.enqueue('/D')) });
    expect(site.asked()).toEqual(['/', '/a', '/b', '/c', '/d', '/go', '/sitemap.xml']);
  });

  test('gives way where the site redirects to what it took away', async () => {
    const site = await serve({ '/tea': moved('/Tea'), '/Tea': 'tea' });
    expect((await crawled(site.url('/tea'), { normalize })).ok).toEqual(['/Tea']);
  });

  test('that throws ends the crawl by name, and loses no page', async () => {
    const site = await serve(tree(5));
    const db = scratch()('db');
    const brittle = (url) => (url.pathname === '/3' ? url.nothing.here : url);
    await expect(crawled(site.url('/0'), { db, normalize: brittle })).rejects.toThrow(/normalize failed on .*\/3/);
    expect((await crawled(site.url('/0'), { db })).paths).toEqual(treePaths(5));
  });
});

describe('intercept', () => {
  test('may send again from every slot at once, within the cap', async () => {
    const pages = tree(20, { fan: 20, delayMs: 5 });
    const site = await serve(
      (path) =>
        ({ request }) =>
          request.headers.key ? pages(path) : { status: 401, delayMs: 5 },
    );
    const intercept = async (request, next) => {
      await next(request);
      request.headers.set('key', '1');
      return next(request);
    };
    const stages = stage(async (page) => page.items.push((await page.fetch('/1')).status));
    const result = await crawled(site.url('/0'), { intercept, perHost: 2, stages });
    expect([itemsOf(result), site.load.peak]).toEqual([Array(20).fill(200), 2]);
  });

  test('may answer everything itself', async () => {
    const site = await serve({});
    const intercept = ({ url }) =>
      new Response(url.endsWith('/') ? anchors('a') : '', { headers: { 'content-type': 'text/html' } });
    expect([(await crawled(site.url(), { intercept })).ok, site.requests]).toEqual([['/', '/a'], []]);
  });
});
