import { setTimeout as sleep } from 'node:timers/promises';
import { NEVER, Observable, Subject } from 'rxjs';
import { expect, test } from 'vitest';
import { crawl } from '../../src/index.js';
import { until } from '../support/command.js';
import { crawled, view } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { range, SILENCE, serve, tree } from '../support/site.js';

const anyPage = (path) => (path === '/robots.txt' ? undefined : `page ${path}`);

test("an Observable's roots are crawled as they come, a bad one is a warning, and the run ends with it", async () => {
  const site = await serve(anyPage);
  const [roots, records, warnings] = [new Subject(), [], []];
  const log = { warn: (line) => warnings.push(line) };
  const done = crawl(roots, { proxy: '', log }).forEach((record) => void records.push(record));
  roots.next(site.url('/a'));
  await until(() => records.length === 1);
  for (const root of ['ftp://x.test/', { context: 1 }, site.url('/a'), { url: site.url('/b') }]) roots.next(root);
  await until(() => records.length === 2);
  roots.next(site.url('/c'));
  roots.complete();
  await done;
  expect(view(records).ok).toEqual(['/a', '/b', '/c']);
  expect(warnings).toEqual([expect.stringContaining('ftp://x.test/'), expect.stringContaining('"url"')]);
});

test('an endless generator is asked only as fast as the crawl goes, and is let go', async () => {
  const site = await serve(anyPage);
  let [given, isReleased, taken] = [0, false, 0];
  async function* roots() {
    try {
      for (;;) yield site.url(`/${given++}`);
    } finally {
      isReleased = true;
    }
  }
  for await (const _ of crawl(roots(), { proxy: '' })) {
    if (++taken === 1) await sleep(300);
    expect(given - taken).toBeLessThan(2000);
    if (taken === 1500) break;
  }
  await until(() => isReleased);
});

test('a root is not kept waiting by the links of an earlier one', async () => {
  const [big, small] = [await serve(tree(1e5, { fan: 1500, delayMs: 50 })), await serve(anyPage)];
  async function* roots() {
    yield big.url('/0');
    await until(() => big.requests.length > 5);
    yield small.url('/late');
  }
  for await (const { url } of crawl(roots(), { proxy: '' })) if (url === small.url('/late')) break;
  expect(big.requests.length).toBeLessThan(1000);
});

test.each([
  ['signal', () => ({ signal: AbortSignal.timeout(150) })],
  ['max-time', () => ({ maxTimeMs: 150 })],
])('%s ends a run whose source is silent', async (ending, options) => {
  const silent = { [Symbol.asyncIterator]: () => ({ next: SILENCE, return: SILENCE }) };
  for (const roots of [NEVER, silent]) expect((await crawled(roots, options())).summary.ending).toBe(ending);
});

test('unsubscribing unsubscribes from the source', async () => {
  let isSubscribed = false;
  const roots = new Observable(() => {
    isSubscribed = true;
    return () => {
      isSubscribed = false;
    };
  });
  const subscription = crawl(roots).subscribe();
  expect(isSubscribed).toBe(true);
  subscription.unsubscribe();
  await until(() => !isSubscribed);
});

test('the page limit ends a run whose source is still open', async () => {
  const site = await serve(anyPage);
  const roots = new Observable((subscriber) => subscriber.next(site.url('/a')));
  expect((await crawled(roots, { maxPages: 1 })).summary.ending).toBe('max-pages');
});

test("a source's failure ends the run, and the roots that it gave are kept", async () => {
  const site = await serve(anyPage);
  const db = scratch()('db');
  async function* roots() {
    yield* range(3, (i) => site.url(`/${i}`));
    throw new Error('the queue is down');
  }
  await expect(crawled(roots(), { db })).rejects.toThrow('the queue is down');
  expect((await crawled([], { db })).summary.totals.html.count).toBe(3);
});

test('a list that is piped again has its secrets for the URLs that were left queued', async () => {
  const sites = [await serve(tree(9)), await serve(tree(9), { address: '127.0.0.2' })];
  const options = { db: scratch()('db'), header: 'X-Key: k' };
  await crawled(
    sites.map((site) => site.url('/0')),
    { ...options, depth: 0 },
  );
  async function* roots() {
    await sleep(200);
    for (const site of sites) yield site.url('/0');
  }
  expect((await crawled(roots(), options)).ok).toHaveLength(16);
  expect(
    sites.flatMap(({ requests }) => requests.filter(({ path, headers }) => /\d/.test(path) && !headers['x-key'])),
  ).toEqual([]);
});
