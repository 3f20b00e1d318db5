import { catchError, concatMap, delay, EMPTY, expand, filter, map, merge, mergeMap, of, tap } from 'rxjs';
import { expect, test } from 'vitest';
import { commit, dedupe, extract, fetchPage, follow, runStages, save } from '../../operators/index.js';
import { assemble } from '../../src/index.js';
import { all, crawled, savedIn, view } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { serve, tree, treePaths } from '../support/site.js';

const nested = (leases, steps) => leases.pipe(mergeMap((lease) => of(lease).pipe(...steps)));
const oneByOne = (leases, steps) => leases.pipe(concatMap((lease) => of(lease).pipe(...steps)));
const flat = (leases, steps) => leases.pipe(...steps);

/** Crawls ten pages with `steps`, which is a function of the ready-made operators. */
async function assembled(steps, { shape = nested, ...options } = {}) {
  const site = await serve(tree(10, { fan: 9 }));
  const records = assemble(site.url('/0'), options, ({ frontier, fetcher, store }) => {
    const parts = {
      fetch: fetchPage(fetcher),
      save: save(store),
      dedupe: dedupe(frontier),
      commit: commit(frontier),
      frontier,
    };
    return of(undefined).pipe(expand(() => merge(shape(frontier.lease(), steps(parts)), frontier.alarm())));
  });
  const result = await all(records).catch((error) => ({ error }));
  return { site, error: result.error, ...view(result.error ? [] : result) };
}

const BUT_7 = treePaths(10).filter((path) => path !== '/7');
const not7 = (url) => !url.endsWith('/7');

test.each([
  ['nested', nested],
  ['one by one', oneByOne],
  ['flat', flat],
])('a filter after the fetch drops a page, in a pipeline that is %s', async (_, shape) => {
  const steps = (p) => [p.fetch, delay(1), filter(({ record }) => not7(record.url)), extract(), p.commit];
  expect((await assembled(steps, { shape })).paths).toEqual(BUT_7);
});

test('a filter before the fetch saves the request, and robots.txt is in no stream', async () => {
  const seen = [];
  const { site, paths } = await assembled((p) => [
    filter(({ request }) => seen.push(request.url) && not7(request.url)),
    p.fetch,
    extract(p.frontier),
    p.commit,
  ]);
  expect([paths, site.asked(), seen.length, site.count('/robots.txt')]).toEqual([BUT_7, BUT_7, 10, 1]);
});

const without7 = (links) => links.filter(not7);
test.each([
  [
    'before extract',
    (p) => [tap(({ page }) => Object.assign(page, { links: without7(page.links) })), extract(), p.dedupe],
  ],
  [
    'on the page after extract',
    () => [extract(), tap(({ page }) => Object.assign(page, { links: without7(page.links) }))],
  ],
  [
    'after dedupe',
    (p) => [extract(), p.dedupe, tap((visit) => Object.assign(visit, { links: without7(visit.links) }))],
  ],
  ['in a copy', (p) => [extract(), map((visit) => ({ ...visit, links: without7(visit.links) })), p.dedupe]],
  ['by a stage after dedupe', (p) => [extract(), p.dedupe, runStages([follow('a:not([href="/7"])')])]],
])('links that are edited %s count', async (_, steps) => {
  expect((await assembled((p) => [p.fetch, ...steps(p), p.commit])).paths).toEqual(BUT_7);
});

test('save works at any place, and without it no body is kept', async () => {
  for (const [saves, bodies] of [
    [true, 10],
    [false, 0],
  ]) {
    const db = scratch()('db');
    await assembled((p) => [p.fetch, extract(), p.dedupe, ...(saves ? [p.save] : []), p.commit], { db });
    expect((await savedIn(db, { fields: 'html' })).records.filter(({ html }) => html)).toHaveLength(bodies);
  }
});

test.each([
  ['no commit', (p) => [p.fetch, extract()], /must end in commit/],
  ['no fetch', (p) => [p.commit], /after fetchPage/],
  ['two fetches', (p) => [p.fetch, p.fetch, p.commit], /takes leases/],
  ['a visit twice', (p) => [p.fetch, mergeMap((visit) => [visit, visit]), p.commit], /twice/],
])('a pipeline with %s is refused', async (_, steps, message) => {
  expect((await assembled(steps)).error.message).toMatch(message);
});

test('an error in a step ends the crawl even if it is caught after the commit, and its page stays queued', async () => {
  const db = scratch()('db');
  const throwing = tap(({ record }) => not7(record.url) || JSON.parse('{'));
  const { site, error } = await assembled((p) => [p.fetch, throwing, extract(), p.commit, catchError(() => EMPTY)], {
    db,
  });
  expect(error).toBeInstanceOf(SyntaxError);
  expect((await crawled(site.url('/0'), { db })).paths).toContain('/7');
});
