// What the user named, or the crawl has saved, is not left out in silence.
import { expect, test } from 'vitest';
import { stage } from '../../operators/index.js';
import { crawled } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, moved, serve } from '../support/site.js';

const day = (n) => `/day/${new Date(Date.UTC(2015, 0, 1 + n)).toISOString().slice(0, 10)}`;
const dayIn = (path) => Math.round((Date.parse(path.slice(-10)) - Date.UTC(2015, 0, 1)) / 864e5);
const calendar = (path) =>
  `<title>Events</title>${dayIn(path) < 599 ? `<a href=${day(dayIn(path) + 1)}>Next</a>` : ''}`;
const warnings = (lines = []) => ({ lines, log: { warn: (line) => lines.push(line) } });

test.each([
  ['follow', { follow: 'a' }],
  ['enqueue', { stages: stage((page) => page.links.forEach((link) => void page.enqueue(link))) }],
])('what %s names is never a trap', async (_, options) => {
  const site = await serve(calendar);
  expect((await crawled(site.url(day(0)), { robots: false, ...options })).ok).toHaveLength(600);
});

test.each([
  ['/', '/0'.repeat(12), true],
  ['/a/a', '/a/b/c/d/e/f/g/h/i/j/k/l/m', true],
  ['/a/a', `/x?path=${'/a'.repeat(30)}`, true],
  ['/a/b'.repeat(5), '/a/b'.repeat(6), false],
])('from %s, the link to %s is followed: %s', async (from, to, isFollowed) => {
  const site = await serve({ [from]: anchors(to), [to]: 'A tile' });
  expect((await crawled(site.url(from))).ok.includes(to)).toBe(isFollowed);
});

test('a refresh asks for the saved pages of a trap', async () => {
  const site = await serve(calendar);
  const db = scratch()('db');
  const first = await crawled(site.url(day(0)), { robots: false, db });
  expect(first.summary.traps).toHaveLength(1);
  expect((await crawled([], { db, refresh: true })).paths).toEqual(expect.arrayContaining(first.paths));
});

test('a named link that acts is refused by name, and no token is shown', async () => {
  const site = await serve({
    '/': `<a class=go href=/posts/1/delete>x</a>${anchors('/posts/2/delete', '/hide?_wpnonce=sesame123')}`,
    '/away': moved('/logout'),
  });
  const { lines, log } = warnings();
  const stages = stage((page) => page.enqueue('/hide?_wpnonce=sesame123'));
  const { summary } = await crawled([site.url(), site.url('/away')], { user: 'a:b', follow: '.go', stages, log });
  expect(lines.map((line) => line.split(' ')[0]).sort()).toEqual(
    ['/hide?_wpnonce=…', '/logout', '/posts/1/delete'].map(site.url),
  );
  expect(JSON.stringify(summary)).not.toContain('sesame');
});

test('a refresh names the saved pages that now seem to act', async () => {
  const site = await serve({ '/': anchors('/posts/1/delete'), '/posts/1/delete': 'Please log in' });
  const db = scratch()('db');
  await crawled(site.url(), { db });
  const { lines, log } = warnings();
  const { summary } = await crawled([], { db, refresh: true, user: 'a:b', log });
  expect([site.count('/posts/1/delete'), summary.changes.failed]).toEqual([1, 1]);
  expect(lines).toEqual([expect.stringContaining('/posts/1/delete was not requested')]);
});
