import { describe, expect, test } from 'vitest';
import { crawled } from '../support/crawl.js';
import { anchors, moved, serve, tree, typed } from '../support/site.js';

const RULES = typed('text/plain', 'User-agent: *\nDisallow: /private');
const PAGES = { '/': anchors('private', 'open'), '/open': 'open', '/private': 'private' };

describe('robots.txt', () => {
  test('is asked for once and obeyed, unless turned off', async () => {
    const site = await serve({ ...PAGES, '/robots.txt': RULES });
    expect((await crawled(site.url())).paths).toEqual(['/', '/open']);
    expect((await crawled(site.url(), { robots: false })).paths).toEqual(['/', '/open', '/private']);
    expect(site.count('/robots.txt')).toBe(1);
  });

  test('is found behind redirects, and after passing errors', async () => {
    const site = await serve({
      ...PAGES,
      '/robots.txt': ({ nth }) => (nth < 3 ? { status: 500 } : moved('/1')),
      '/1': moved('/2'),
      '/2': RULES,
    });
    expect((await crawled(site.url())).paths).toEqual(['/', '/open']);
  });

  test.each([503, 429])('that stays %i is not permission', async (status) => {
    const site = await serve({ ...PAGES, '/robots.txt': { status } });
    const { records, summary } = await crawled(site.url(), { tries: 2 });
    expect(records).toMatchObject([{ outcome: 'failed', error: { code: 'robots-unavailable' }, tries: 2 }]);
    expect([site.asked(), site.count('/robots.txt')]).toEqual([[], 2]);
    expect(summary.rootProblem).toContain('robots.txt');
  });

  test.each([{ status: 401 }, { status: 403 }, moved('/robots.txt')])('that answers %o allows all', async (reply) => {
    const site = await serve({ ...PAGES, '/robots.txt': reply });
    expect((await crawled(site.url())).ok).toHaveLength(3);
  });

  test('is read up to its size limit, and no further', async () => {
    const body = `${RULES.body}\n${'# padding\n'.repeat(200_000)}Disallow: /open\n`;
    const site = await serve({ ...PAGES, '/robots.txt': typed('text/plain', body) });
    expect((await crawled(site.url())).paths).toEqual(['/', '/open']);
  });
});

test('nofollow is obeyed in a meta tag and in a header, unless robots is off', async () => {
  const site = await serve({
    '/': anchors('meta', 'header'),
    '/meta': `<meta name=robots content=nofollow>${anchors('a')}`,
    '/header': { headers: { 'x-robots-tag': 'none' }, body: anchors('b') },
  });
  expect((await crawled(site.url())).paths).toEqual(['/', '/header', '/meta']);
  expect((await crawled(site.url(), { robots: false })).paths).toHaveLength(5);
});

/** The crawler's own record of when each request began, which no lag in the server can blur. */
const gapsOf = (records) =>
  records
    .map(({ fetchedAt }) => Date.parse(fetchedAt))
    .sort()
    .flatMap((time, i, times) => (i === 0 ? [] : [time - times[i - 1]]));

test.each([
  ['User-agent: *\nCrawl-delay: 0.2', {}],
  ['', { delayMs: 200 }],
])('requests keep their distance with %j and %o', async (rules, options) => {
  const pages = tree(4);
  const site = await serve((path) => (path === '/robots.txt' ? rules : pages(path)));
  const gaps = gapsOf((await crawled(site.url('/0'), options)).records);
  expect([gaps.length, Math.min(...gaps) > 150]).toEqual([3, true]);
});

test('a Crawl-delay of hours leaves the host queued, with the reason', async () => {
  const site = await serve({ ...PAGES, '/robots.txt': 'User-agent: *\nCrawl-delay: 7200' });
  const { summary } = await crawled(site.url());
  expect(summary.unreachable).toEqual([{ host: site.host, reason: expect.stringContaining('7200 s') }]);
});

test.each([
  ['seconds', 429, () => ({ 'retry-after': '1' })],
  ['a date', 503, () => ({ date: 'Sun, 06 Nov 1994 08:49:37 GMT', 'retry-after': 'Sun, 06 Nov 1994 08:49:38 GMT' })],
])('Retry-After in %s is waited out, and costs no try', async (_, status, headers) => {
  const site = await serve({
    '/': anchors('a'),
    '/a': ({ nth }) => (nth === 1 ? { status, headers: headers() } : 'a'),
  });
  const result = await crawled(site.url(), { tries: 1 });
  const [refused, served] = site.requests.slice(-2);
  expect(result.at('/a')).toMatchObject({ outcome: 'ok', tries: 1 });
  expect(served.at - refused.at).toBeGreaterThan(990);
});

test('a Retry-After beyond our patience leaves the URLs queued', async () => {
  const site = await serve({ '/': anchors('a'), '/a': { status: 429, headers: { 'retry-after': '3600' } } });
  const { summary } = await crawled(site.url());
  expect([summary.unreachable, summary.totals.queued]).toEqual([[{ host: site.host, reason: 'HTTP 429' }], 1]);
});

test.each([429, 503])('a rate limit that answers %i and gives no hint loses no page', async (status) => {
  const pages = tree(100, { fan: 100 });
  const recent = [];
  let refusals = 0;
  const site = await serve((path) => {
    while (recent[0] < performance.now() - 200) recent.shift();
    if (recent.length >= 8) return { status, body: `${++refusals}` };
    recent.push(performance.now());
    return pages(path);
  });
  expect((await crawled(site.url('/0'))).ok).toHaveLength(100);
  expect(refusals).toBeLessThan(70);
});

test('a page that always answers 429 ends after its tries', async () => {
  const site = await serve({ '/': anchors('busy'), '/busy': { status: 429 } });
  expect((await crawled(site.url())).at('/busy')).toMatchObject({ status: 429, tries: 3 });
  expect(site.count('/busy')).toBe(3);
});
