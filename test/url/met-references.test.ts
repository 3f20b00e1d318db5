import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_LINKS, TooManyLinksError } from '../../src/html/content.js';
import { MetReferences } from '../../src/url/met-references.js';
import { paths, read } from '../html/read.js';

const anchors = (hrefs) => hrefs.map((href) => `<a href="${href}">x</a>`).join('');
const pageAt = (path, html) => read(html, { url: `http://site.test${path}` });

test('a reference is passed over once it was met from the same folder, at the same depth or a smaller one', () => {
  const met = new MetReferences();
  const html = anchors(['x', '../y#top', '/z']);
  const fresh = (path, depth) => paths(pageAt(path, html).linksNotMet(met, depth));
  expect(fresh('/a/b/1', 2)).toEqual(['/a/b/x', '/a/y', '/z']);
  expect(fresh('/a/b/2', 2)).toEqual([]);
  expect(fresh('/a/c/1', 3)).toEqual(['/a/c/x']);
  expect(fresh('/a/b/3', 1)).toEqual(['/a/b/x', '/a/y', '/z']);
});

test('a page with too many links uses none of them up', () => {
  const met = new MetReferences();
  const crowded = pageAt('/', anchors(Array.from({ length: MAX_LINKS + 1 }, (_, i) => `p${i}`)));
  expect(() => crowded.linksNotMet(met, 0)).toThrow(TooManyLinksError);
  expect(paths(pageAt('/', anchors([`p${MAX_LINKS}`])).linksNotMet(met, 0))).toEqual([`/p${MAX_LINKS}`]);
});

test('numbered references, which differ in only a few bytes, are all told apart', () => {
  const hrefs = Array.from({ length: 300_000 }, (_, i) => `/item/${(i * 7919) % 1000}/${1e6 + i}`);
  expect(pageAt('/', anchors(hrefs)).linksNotMet(new MetReferences(), 0)).toHaveLength(hrefs.length);
});

test('a crawl learns the same URLs, in the same order and at the same depths, as from all the links', () => {
  const pieces = [
    ...'a A b ../ ../ .. ./ / // \\ ? ?q # #f http: HTTP: https: http:// https:// http:/ site.test/ : é &amp;'.split(
      ' ',
    ),
    '../'.repeat(70),
  ];
  const href = fc.array(fc.constantFrom(...pieces), { maxLength: 3 }).map((parts) => parts.join(''));
  const page = fc.record({
    url: fc
      .tuple(
        fc.constantFrom('http://site.test', 'https://site.test', 'http://far.test'),
        fc.constantFrom('/', '/p', '/a/', '/a/p', '/a/q?x/y', '/a/b/p', '/b/b/p'),
      )
      .map((parts) => parts.join('')),
    base: fc.constantFrom('', '', '', '<base href="/b/?z">', '<base href="ftp://site.test/">'),
    depth: fc.nat(2),
  });
  const learnedFrom = (pages, hrefs, linksOf) => {
    const depths = new Map();
    return pages.map(({ url, base, depth }) => {
      const links = linksOf(read(base + anchors(hrefs), { url }), depth);
      return links.filter((link) => depth < (depths.get(link) ?? 9) && depths.set(link, depth));
    });
  };
  fc.assert(
    fc.property(fc.array(page, { minLength: 6 }), fc.array(href, { minLength: 15 }), (pages, hrefs) => {
      const met = new MetReferences();
      expect(learnedFrom(pages, hrefs, (content, depth) => content.linksNotMet(met, depth))).toEqual(
        learnedFrom(pages, hrefs, (content) => content.links),
      );
    }),
    { seed: 11, numRuns: Number(process.env.RESOLVER_RUNS ?? 500) },
  );
});
