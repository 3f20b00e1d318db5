import net from 'node:net';
import { describe, expect, test } from 'vitest';
import { crawled } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, HANG_UP, listen, range, SILENCE, serve, tree } from '../support/site.js';

/** A site that gives `refusal` from its 15th request on, for as long as `lasts` says. */
async function failingSite(size, refusal, lasts) {
  const pages = tree(size, { fan: size });
  let since;
  const site = await serve((path) => {
    if (site.requests.length >= 15) since ??= performance.now();
    return since !== undefined && lasts(performance.now() - since) ? refusal : pages(path);
  });
  return site;
}

describe("a URL's own trouble", () => {
  test.each([408, 500, 502, 503])('%i is tried again, as often as tries allows', async (status) => {
    const site = await serve({
      '/': anchors('once', 'always'),
      '/once': ({ nth }) => (nth > 1 ? 'ok' : { status }),
      '/always': { status },
    });
    const result = await crawled(site.url(), { tries: 2 });
    expect(result.at('/once')).toMatchObject({ outcome: 'ok', tries: 2 });
    expect(result.at('/always')).toMatchObject({ outcome: 'http-error', status, tries: 2 });
    expect(site.count('/always')).toBe(2);
  });

  test('a broken connection and a timeout fail with their codes', async () => {
    const site = await serve({ '/': anchors('broken', 'silent'), '/broken': HANG_UP, '/silent': SILENCE });
    const result = await crawled(site.url(), { tries: 2, timeoutMs: 500 });
    expect([result.at('/broken').error.code, result.at('/silent').error.code]).toEqual(['connection', 'timeout']);
    expect([site.count('/broken'), site.count('/silent')]).toEqual([2, 2]);
  });

  test('a kept-alive connection that the server drops costs no try', async () => {
    const used = new WeakSet();
    const pages = tree(20);
    const site = await serve((path) => (exchange) => {
      if (used.has(exchange.request.socket)) return HANG_UP(exchange);
      used.add(exchange.request.socket);
      return pages(path);
    });
    const { records } = await crawled(site.url('/0'), { tries: 1 });
    expect(records.map(({ outcome, tries }) => `${outcome} ${tries}`)).toEqual(range(20, () => 'ok 1'));
  });

  test.each([403, 500])('a section that answers %i is no ban', async (status) => {
    const site = await serve((path) => {
      if (path === '/')
        return anchors(
          range(30, (i) => `/bad/${i}`),
          '/last',
        );
      return path.startsWith('/bad') ? { status } : 'fine';
    });
    const { records, ok, summary } = await crawled(site.url(), { tries: 1 });
    expect([records.length, ok, summary.unreachable]).toEqual([32, ['/', '/last'], []]);
    expect(site.count('/bad/7')).toBe(1);
  });
});

describe("a host's trouble", () => {
  test.each([
    ['403', { status: 403 }],
    ['429', { status: 429 }],
    ['502', { status: 502 }],
    ['broken connections', HANG_UP],
    ['silence', SILENCE],
  ])('a spell of %s costs no page and no try', async (_, refusal) => {
    const site = await failingSite(80, refusal, (ms) => ms < 1500);
    const { records } = await crawled(site.url('/0'), { tries: 1, timeoutMs: 500 });
    expect(records.map(({ outcome, tries }) => `${outcome} ${tries}`)).toEqual(range(80, () => 'ok 1'));
    expect(site.requests.length).toBeLessThan(110);
  });

  test('when patience runs out the URLs stay queued, and the next run takes them up', async () => {
    let isDown = true;
    const site = await failingSite(200, HANG_UP, () => isDown);
    const options = { db: scratch()('db'), hostPatienceMs: 700 };
    const first = await crawled(site.url('/0'), options);
    expect(first.summary.unreachable).toMatchObject([{ host: site.host }]);
    expect(site.requests.length).toBeLessThan(45);

    const stillDown = await crawled(site.url('/0'), options);
    expect([stillDown.records, stillDown.summary.totals.queued]).toEqual([[], 200 - first.ok.length]);
    isDown = false;
    expect(first.ok.length + (await crawled(site.url('/0'), options)).ok.length).toBe(200);
  });

  test('a host that serves only its front page is left, and does not cost a timeout for each URL', async () => {
    const pages = tree(300, { fan: 300 });
    const site = await serve((path) => (path === '/0' || path === '/robots.txt' ? pages(path) : SILENCE));
    const { summary } = await crawled(site.url('/0'), { timeoutMs: 400, hostPatienceMs: 500 });
    expect([summary.unreachable.length, summary.totals.queued]).toEqual([1, 299]);
  });

  test.each([true, false])('a host that never answered gets only its tries (robots: %s)', async (robots) => {
    let connections = 0;
    const dead = await listen(
      net.createServer((socket) => socket.once('data', () => socket.destroy(void connections++))),
    );
    const { records } = await crawled(
      range(30, (i) => dead.url(`/${i}`)),
      { robots },
    );
    expect(records.map(({ error }) => error.code)).toEqual(range(30, () => 'connection'));
    expect(connections).toBe(3);
  });

  test('silent hosts do not keep a healthy one from its pages, however many they are', async () => {
    const silent = await Promise.all(range(12, () => serve(() => SILENCE)));
    const healthy = await serve(tree(100, { fan: 100 }));
    const roots = [...silent, healthy].map((site) => site.url('/0'));
    const { ok, summary } = await crawled(roots, { concurrency: 8, timeoutMs: 600_000, maxPages: 100 });
    expect([ok.length, summary.totals.failed]).toEqual([100, 0]);
  });

  test('a slow host that lost its slots to others is served in the end', async () => {
    const slow = await Promise.all(range(4, () => serve({ '/': { delayMs: 1600, body: 'late' } })));
    const busy = await serve(tree(150, { fan: 150, delayMs: 20 }));
    const { ok } = await crawled([...slow.map((site) => site.url()), busy.url('/0')], { concurrency: 4, tries: 1 });
    expect(ok).toHaveLength(154);
  });
});

describe('our own network', () => {
  test('when every host fails together the crawl outwaits its patience, and fails nothing', async () => {
    let outageAt;
    const isOut = () => performance.now() - outageAt < 2500;
    const stranger = await serve((path) => (isOut() ? HANG_UP : path === '/' ? 'stranger' : undefined));
    const pages = tree(40, { fan: 40, delayMs: 10 });
    const sites = await Promise.all(
      range(2, () =>
        serve((path) => {
          if (isOut()) return HANG_UP;
          if (path !== '/20' || outageAt !== undefined) return pages(path);
          outageAt = performance.now();
          return anchors(stranger.url());
        }),
      ),
    );
    const { ok, summary } = await crawled(
      sites.map((site) => site.url('/0')),
      { scope: 'any', hostPatienceMs: 800 },
    );
    expect([ok.length, summary.totals.failed, summary.unreachable]).toEqual([81, 0, []]);
  });

  test('a dead host at the end of a crawl fails, once another has shown that the network works', async () => {
    const dead = await serve(() => HANG_UP);
    const site = await serve({ '/': anchors(dead.url('/x')) });
    expect((await crawled(site.url(), { scope: 'any' })).at('/x').error.code).toBe('connection');
    expect(site.asked()).toEqual(['/']);
  });
});

test('retryFailed fetches the failed URLs again, and their last records stand', async () => {
  let isMended = false;
  const site = await serve({
    '/': anchors('bad', 'gone'),
    '/bad': () => (isMended ? anchors('new') : { status: 500 }),
    '/new': 'new',
  });
  const options = { db: scratch()('db'), tries: 1 };
  await crawled(site.url(), options);
  isMended = true;
  expect((await crawled(site.url(), options)).records).toEqual([]);
  const { ok, summary } = await crawled(site.url(), { ...options, retryFailed: true });
  expect([ok, site.count('/gone')]).toEqual([['/bad', '/new'], 1]);
  expect(summary.totals).toMatchObject({ visited: 4, httpErrors: 1, statuses: { 200: 3, 404: 1 } });
});

test('a crawl that got nothing is tried again by the same options', async () => {
  const site = await serve({ '/': ({ nth }) => (nth === 1 ? { status: 500 } : 'up') });
  const options = { db: scratch()('db'), tries: 1 };
  expect((await crawled(site.url(), options)).summary.rootProblem).toContain('500');
  expect((await crawled(site.url(), options)).ok).toEqual(['/']);
});
