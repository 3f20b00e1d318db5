import { setTimeout as sleep } from 'node:timers/promises';
import { tap } from 'rxjs';
import { expect, test } from 'vitest';
import { crawl } from '../../src/index.js';
import { readJsonl } from '../support/command.js';
import { crawled, view } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, SILENCE, serve, tree, treePaths } from '../support/site.js';
import { watchForStall } from './stall.js';

test.each([
  ['the 5th record', 5, false],
  ['the last record', 20, false],
  ['a record that is also in the output file', 5, true],
])('a loop that throws on %s gets it again', async (_, failing, hasFile) => {
  const site = await serve(tree(20));
  const file = scratch();
  const options = { db: file('db'), proxy: '', output: hasFile ? file('out.jsonl') : undefined };
  const records = [];
  const loop = async () => {
    for await (const record of crawl(site.url('/0'), options)) {
      if (records.length + 1 === failing) await sleep(50).then(() => Promise.reject(new Error('down')));
      records.push(record);
    }
  };
  await expect(loop()).rejects.toThrow('down');
  records.push(...(await crawled(site.url('/0'), options)).records);
  expect(view(records).paths).toEqual(treePaths(20));
  if (hasFile) expect(readJsonl(options.output).paths).toEqual(treePaths(20));
});

test('drain sets the pace, and after a failure gives each record once', async () => {
  const site = await serve(tree(900, { fan: 900 }));
  const records = crawl(site.url('/0'), { db: scratch()('db'), proxy: '' });
  const batches = [];
  const failing = async (batch) => {
    if (batches.length === 2) await sleep(400).then(() => Promise.reject(new Error('down')));
    batches.push(batch);
  };
  await expect(records.drain(failing, { size: 40 })).rejects.toThrow('down');
  expect(site.requests.length).toBeLessThan(450);
  // The last batch is not full, and must not wait out its time.
  await records.drain(async (batch) => sleep(1, batches.push(batch)), { size: 400, maxWaitMs: Infinity });
  await records.drain((batch) => batches.push(batch));
  expect(batches.map((batch) => batch.length)).toEqual([40, 40, 400, 400, 20]);
  expect(view(batches.flat()).paths).toEqual(treePaths(900));
});

test('a batch that is not full is handed over after maxWaitMs', async () => {
  const site = await serve({ '/': anchors('never'), '/never': SILENCE });
  const stop = new AbortController();
  const sizes = [];
  const handler = (batch) => stop.abort(sizes.push(batch.length));
  await crawl(site.url(), { proxy: '', signal: stop.signal }).drain(handler, { maxWaitMs: 20 });
  expect(sizes).toEqual([1]);
});

test('records that are heavy with items hold the crawl back sooner', async () => {
  const site = await serve(tree(300, { fan: 300 }));
  const stages = tap((page) => page.items.push({ text: 'x'.repeat(2 ** 20) }));
  let [taken, ahead] = [0, 0];
  const { onProgress, stalled } = watchForStall(32);
  for await (const _ of crawl(site.url('/0'), { proxy: '', stages, concurrency: 4, onProgress })) {
    if (taken === 0) await stalled;
    ahead = Math.max(ahead, site.asked().length - ++taken);
    if (taken === 50) break;
  }
  // Light records would get 192 ahead.
  expect(ahead).toBeLessThan(150);
});

test.each([
  [undefined, {}, /needs a function/],
  [() => {}, { size: 0 }, /size/],
  [() => {}, { maxWait: 5 }, /no option "maxWait"/],
])('drain(%o, %o) is refused', async (handler, options, message) => {
  await expect(crawl('127.0.0.1:1').drain(handler, options)).rejects.toThrow(message);
});
