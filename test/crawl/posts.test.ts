import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { stage } from '../../operators/index.js';
import { start, until } from '../support/command.js';
import { crawled } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { HANG_UP, range, serve, typed } from '../support/site.js';

/** Takes orders, and answers none until `release` is called. */
async function shop() {
  const orders = [];
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const site = await serve({
    '/order': async ({ request }) => {
      // A kill may cut a body short.
      const order = await text(request).catch(() => undefined);
      if (order !== undefined && orders.push(order) > 3) await released;
      return 'Thanks';
    },
  });
  return { site, orders, release, roots: range(12, (n) => ({ url: site.url('/order'), json: n })) };
}

test('a graceful stop waits for the POSTs that are out', async () => {
  const { orders, release, roots } = await shop();
  const [db, stop] = [scratch()('db'), new AbortController()];
  const first = crawled(roots, { db, signal: stop.signal });
  await until(() => orders.length >= 6);
  stop.abort();
  setImmediate(release);
  const records = [...(await first).records, ...(await crawled([], { db })).records];
  expect(records.map(({ outcome }) => outcome)).toEqual(Array(12).fill('ok'));
  expect(orders).toHaveLength(12);
});

test('after a kill, a POST that may have been sent is failed, until the user has it sent again', async () => {
  const { orders, release, roots } = await shop();
  const file = scratch();
  const db = file('db');
  const { child, result } = start([
    '-i',
    file('roots.jsonl', roots.map((root) => JSON.stringify(root)).join('\n')),
    '--db',
    db,
  ]);
  await until(() => orders.length >= 6);
  child.kill('SIGKILL');
  await result;
  release();
  const failed = (await crawled([], { db })).records.filter(({ error }) => error?.code === 'interrupted');
  expect(failed.length).toBeGreaterThanOrEqual(3);
  expect(orders).toHaveLength(new Set(orders).size);
  expect((await crawled([], { db, retryFailed: true })).ok).toHaveLength(failed.length);
  expect(new Set(orders).size).toBe(12);
});

test('an idempotent POST is retried and refreshed, and a refresh counts the others', async () => {
  let price = 5;
  const site = await serve({ '/api': (hit) => (hit.nth === 1 ? HANG_UP(hit) : `${price} euros`), '/order': 'Thanks' });
  const db = scratch()('db');
  const roots = [
    { url: site.url('/api'), json: {}, idempotent: true },
    { url: site.url('/order'), json: {} },
  ];
  expect((await crawled(roots, { db })).ok).toEqual(['/api', '/order']);
  price = 6;
  const { summary, at } = await crawled(roots, { db, refresh: true });
  expect([at('/api').change, site.count('/order'), summary.changes.unsent]).toEqual(['changed', 1, 1]);
});

test("a form is encoded in its page's charset", async () => {
  const site = await serve({
    '/': typed('text/html; charset=shift_jis', 'Search'),
    '/find': ({ request }) => text(request),
  });
  const stages = stage((page) => page.depth > 0 || page.enqueue({ url: '/find', form: { q: '茶 ☕' } }));
  expect((await crawled(site.url(), { stages, fields: 'html' })).at('/find').html).toBe('q=%92%83+%26%239749%3B');
});
