import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJsonl, rxcrawl, start, until } from '../support/command.js';
import { scratch } from '../support/scratch.js';
import { anchors, moved, range, serve } from '../support/site.js';

/** `KILLS=200 npx vitest run test/faults` runs the long campaign. */
const KILLS = Number(process.env.KILLS ?? 10);
const KILLS_A_CRAWL = Math.min(KILLS, 10);
const SIZE = 900;

/** A tangle of links with redirect chains, dead ends, and pages that fail once or always. */
function tangle(seed) {
  const picks = fc.sample(fc.nat(SIZE - 1), { seed, numRuns: SIZE * 5, unbiased: true });
  const failedOnce = new Set();
  return (path) => {
    const id = Number(path.slice(1));
    if (Number.isNaN(id) || id % 31 === 30) return undefined;
    if (id % 97 === 96) return { status: 500 };
    if (id % 11 === 10) return moved(`/${id + (id % 3 > 0 ? 11 : 1)}`);
    if (id % 41 === 40 && failedOnce.size < failedOnce.add(id).size) return { status: 502 };
    return {
      delayMs: id % 7,
      body: `<title>${id}</title>${anchors(range(5, (k) => `/${picks[(id % SIZE) * 5 + k]}`))}`,
    };
  };
}

/** All but what timing decides: which path reached a URL first, and how many tries it took. */
const essence = ({ records }) =>
  records.map((r) => [r.url, r.outcome, r.status, r.title, r.location, r.html].join(' ')).sort();

test.each(range(Math.ceil(KILLS / KILLS_A_CRAWL), (i) => i + 1))(
  'kill -9 at random moments ends with the records of an undisturbed crawl, once each (seed %i)',
  async (seed) => {
    let pages = tangle(seed);
    const site = await serve((path) => pages(path));
    const file = scratch();
    const command = (name) => [
      site.url('/0'),
      '-d',
      5,
      '--fields',
      'html',
      '--db',
      file(name),
      '-o',
      file(`${name}.jsonl`),
    ];
    await rxcrawl(...command('calm'));
    const expected = essence(readJsonl(file('calm.jsonl')));
    expect(expected.length).toBeGreaterThan(300);

    pages = tangle(seed);
    const moments = fc.record({ requests: fc.nat(Math.floor(expected.length / KILLS_A_CRAWL)), ms: fc.nat(20) });
    for (const [i, { requests, ms }] of fc
      .sample(moments, { seed, numRuns: KILLS_A_CRAWL, unbiased: true })
      .entries()) {
      const { child, result } = start(command('killed'));
      const mark = site.requests.length + requests;
      // Some kills fall in the start-up, while the store is being opened and the output mended.
      await (i % 4 === 0 ? sleep(100 + ms * 15) : until(() => site.requests.length > mark || child.exitCode !== null));
      await sleep(ms);
      child.kill('SIGKILL');
      await result;
    }
    expect((await rxcrawl(...command('killed'))).code).toBe(0);
    expect(essence(readJsonl(file('killed.jsonl')))).toEqual(expected);
    expect(essence((await rxcrawl('export', file('killed'), '--fields', 'html')).printed)).toEqual(expected);
  },
  180_000,
);
