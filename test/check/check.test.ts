import { expect, test } from 'vitest';
import { check } from '../../src/index.js';
import { rxcrawl } from '../support/command.js';
import { pathOf } from '../support/crawl.js';
import { anchors, HANG_UP, moved, serve, typed } from '../support/site.js';

const paths = (problems) => problems.map(({ url }) => pathOf(url));

test('it covers links, images, srcset, scripts, styles, frames and meta refresh', async () => {
  const site = await serve({
    '/': `<meta http-equiv=refresh content="9; url=/refresh"><link rel=stylesheet href=/style><link rel=preconnect href=/origin>
      <script src=/script></script><img src=/img srcset="/a,b 1x, /wide 2x"><picture><source srcset=/source></picture>
      <iframe src=/frame></iframe><video poster=/poster></video><a href=/link></a><a href="mailto:x@shop.test"></a><img src="">`,
    '/a,b': typed('image/png', 'x'),
  });
  const { broken, unchecked } = await check(site.url());
  expect(paths(broken)).toEqual([
    '/frame',
    '/img',
    '/link',
    '/poster',
    '/refresh',
    '/script',
    '/source',
    '/style',
    '/wide',
  ]);
  expect(unchecked).toEqual([]);
});

test('a fragment must name an element, also behind a redirect', async () => {
  const fine = [
    '/a#id',
    '/a#name',
    '/a#茶',
    '/a#top',
    '/a#',
    '/a#/route',
    '/a#!x',
    '/a#:~:text=x',
    '/old#id',
    '/f.pdf#page=2',
  ];
  const site = await serve({
    '/': anchors(fine, '/a#ID', '/old#none', '#self'),
    '/a': '<p id=id><a name=name></a><p id=茶>',
    '/old': moved('/a'),
    '/f.pdf': typed('application/pdf', 'x'),
  });
  expect(paths((await check(site.url())).broken)).toEqual(['/#self', '/a#ID', '/old#none']);
});

test('a link is named as written, with every page that has it, nofollow or not', async () => {
  const site = await serve({
    '/': `<meta name=robots content=nofollow>${anchors('a', 'old', 'loop', 'http://[site]/')}`,
    '/a': anchors('old'),
    '/old': moved('/gone'),
    '/loop': moved('/loop'),
  });
  expect((await check(site.url())).broken).toEqual([
    { url: site.url('/loop'), status: 302, reason: expect.stringContaining('redirect-loop'), linkedFrom: [site.url()] },
    {
      url: site.url('/old'),
      status: 404,
      reason: `redirects to ${site.url('/gone')}: HTTP 404`,
      linkedFrom: [site.url(), site.url('/a')],
    },
    { url: 'http://[site]/', status: null, reason: 'not a valid URL', linkedFrom: [site.url()] },
  ]);
});

test('outside links are tested and not crawled; what is blocked or untested is not broken', async () => {
  const hidden = await serve({}, { address: '127.0.0.2' });
  const dead = await serve(() => HANG_UP);
  const later = await serve({ '/later': { status: 429, headers: { 'retry-after': '9999' } } });
  const other = await serve({
    '/robots.txt': 'User-agent: *\nDisallow: /robots',
    '/fine': anchors('never'),
    '/401': { status: 401 },
    '/403': { status: 403 },
  });
  const targets = ['/fine', '/fine#x', '/401', '/403', '/404', '/robots'].map(other.url);
  const site = await serve({
    '/': anchors(targets, hidden.url('/hidden'), dead.url('/dead'), later.url('/later'), 'ftp://f.test/x'),
  });
  const { code, stdout } = await rxcrawl('check', site.url(), '--json');
  const { broken, blocked, unchecked } = JSON.parse(stdout);
  expect([code, paths(broken).sort(), paths(blocked).sort()]).toEqual([
    3,
    ['/404', '/dead'],
    ['/401', '/403', '/later'],
  ]);
  expect(Object.fromEntries(unchecked.map(({ url, reason }) => [pathOf(url), reason]))).toEqual({
    '/fine#x': expect.stringContaining('fragments'),
    '/hidden': expect.stringContaining('private-address'),
    '/robots': 'disallowed by robots.txt',
    'ftp://f.test/x': 'not http or https',
  });
  expect([other.count('/never'), hidden.requests]).toEqual([0, []]);
});

test('depth says which pages are read, and all their links are tested', async () => {
  const site = await serve({ '/': anchors('a#there', 'gone'), '/a': `<p id=there>${anchors('deeper')}` });
  expect(await check(site.url(), { depth: 0 })).toMatchObject({
    pages: 1,
    broken: [{ url: site.url('/gone') }],
    unchecked: [],
  });
  expect(site.count('/deeper')).toBe(0);
});

test('a root and a line of a sitemap can be broken too', async () => {
  const site = await serve({ '/': 'front', '/sitemap.xml': () => typed('text/plain', site.url('/listed')) });
  expect((await check([site.url(), site.url('/root')], { sitemap: true })).broken).toMatchObject([
    { url: site.url('/listed'), linkedFrom: [site.url('/sitemap.xml')] },
    { url: site.url('/root'), linkedFrom: [] },
  ]);
});

test('the plain output ends with the counts, and a check that read no page fails', async () => {
  const site = await serve({ '/': anchors('gone'), '/fine': anchors('fine'), '/file': typed('text/plain', 'x') });
  expect(await rxcrawl('check', site.url(), '-q')).toMatchObject({
    code: 3,
    stdout: `BROKEN ${site.url('/gone')}\n  HTTP 404\n  on ${site.url()}\n\n1 link on 1 page: 1 broken, 0 blocked, 0 unchecked\n`,
  });
  expect((await rxcrawl('check', site.url('/fine'))).code).toBe(0);
  expect(await rxcrawl('check', site.url('/file'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No page'),
  });
});
