import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { crawled } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { moved, serve, typed } from '../support/site.js';

const list = (outer, inner, urls) =>
  `<${outer}>${urls.map((url) => `<${inner}><loc>${url}</loc></${inner}>`).join('')}</${outer}>`;
const urlset = (...urls) => typed('application/xml', list('urlset', 'url', urls));

test('sitemaps come from robots.txt, within the scope, and a bad one fails alone', async () => {
  const other = await serve({});
  const site = await serve(
    (path) =>
      ({
        '/robots.txt': 'Sitemap: /index.xml\nSitemap: /missing.xml\nUser-agent: *\nDisallow: /barred',
        '/index.xml': list(
          'sitemapindex',
          'sitemap',
          ['/1.gz', '/moved', '/junk', '/index.xml'].map(site.url).concat(other.url('/map')),
        ),
        '/1.gz': typed('application/gzip', gzipSync(urlset(site.url('/a'), site.url('/barred'), other.url()).body)),
        '/moved': moved('/2.txt'),
        '/2.txt': typed('text/plain', `${site.url('/b')}\r\n`),
        '/junk': '<html>not a sitemap',
        '/': 'front',
        '/a': 'a',
        '/b': 'b',
      })[path],
  );
  const warnings = [];
  const result = await crawled(site.url(), { sitemap: true, depth: 0, log: { warn: (text) => warnings.push(text) } });
  expect([result.paths, other.requests]).toEqual([['/', '/a', '/b'], []]);
  expect(result.at('/a')).toMatchObject({ depth: 0, parent: site.url('/1.gz') });
  expect(warnings.sort()).toEqual([expect.stringContaining('/junk'), expect.stringContaining('/missing.xml')]);
  expect(site.count('/robots.txt')).toBe(1);
});

test.each([true, false])(
  'without a line in robots.txt it is /sitemap.xml, read again by a refresh (robots: %s)',
  async (robots) => {
    const site = await serve({
      '/': 'front',
      '/sitemap.xml': ({ nth }) => urlset(site.url(`/${nth}`)),
      '/1': '1',
      '/2': '2',
    });
    const options = { db: scratch()('db'), sitemap: true, robots };
    expect((await crawled(site.url(), options)).paths).toEqual(['/', '/1']);
    expect((await crawled(site.url(), { ...options, refresh: true })).at('/2').change).toBe('new');
  },
);
