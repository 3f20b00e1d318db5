import { describe, expect, test } from 'vitest';
import { ALLOW_ALL } from '../../src/fetch/robots/rules.js';
import { HostAccess } from '../../src/frontier/hosts/access.js';
import { HostHealth } from '../../src/frontier/hosts/health.js';
import { retryAfterMs } from '../../src/http/failure-kind.js';
import { isTrap } from '../../src/url/repeats.js';

const HOUR = 3_600_000;
const silence = { reason: 'timeout', refused: false, retryAfterMs: 0 };
const refusal = { reason: 'HTTP 429', refused: true, retryAfterMs: 0 };
const attempt = (health) => ({ startedAt: 0, round: health.round });

describe('host health', () => {
  test('the window grows by one for each page, up to its cap, and a setback resets it', () => {
    const health = new HostHealth(3);
    const windows = [1, 2, 3].map(() => health.served(attempt(health), 0) ?? health.window);
    health.setBack(attempt(health), silence, 0);
    expect([...windows, health.window]).toEqual([2, 3, 3, 1]);
  });

  test('the pause doubles once a round, however many requests fail in it', () => {
    const health = new HostHealth(6);
    const pauses = [0, 10_000, 20_000].map((now) => {
      const together = attempt(health);
      for (let i = 0; i < 6; i++) health.setBack(together, silence, now);
      return health.pausedUntil - now;
    });
    expect(pauses).toEqual([250, 500, 1000]);
  });

  test('a refusal widens the gap between requests, and successes close it again', () => {
    const health = new HostHealth(6);
    const gap = () => (health.started(HOUR) ?? health.nextStart(0)) - HOUR;
    health.setBack(attempt(health), refusal, 0);
    const widened = gap();
    for (let i = 0; i < 200; i++) health.served(attempt(health), 0);
    expect([widened, gap()]).toEqual([20, 0]);
  });

  test('patience runs from the first trouble since the last answer', () => {
    const health = new HostHealth(6);
    health.setBack(attempt(health), silence, 0);
    health.served(attempt(health), 500);
    health.setBack(attempt(health), silence, 900);
    expect([health.exhausts(1000, 1800), health.exhausts(1000, 2000)]).toEqual([false, true]);
  });
});

test('robots.txt is fetched again after a day, and stands in while that fails', () => {
  const access = new HostAccess();
  const url = 'https://shop.test/';
  access.open(url, ALLOW_ALL, false, 0);
  expect([access.rules(url, 23 * HOUR), access.rules(url, 25 * HOUR)]).toEqual([ALLOW_ALL, undefined]);
  expect(access.rules('http://shop.test/', 0)).toBeUndefined();
  expect([access.keepOldRules(url, 25 * HOUR), access.rules(url, 25.5 * HOUR)]).toEqual([true, ALLOW_ALL]);
});

test.each([
  ['120', 120_000],
  ['1.5', 1500],
  ['2, 2', 2000],
  ['Sun, 06 Nov 1994 08:50:00 GMT', 60_000],
  ['Sunday, 06-Nov-94 08:50:00 GMT', 60_000],
  ['Sun Nov  6 08:50:00 1994', 60_000],
  ['Sun, 06 Nov 1994 08:00:00 GMT', 0],
  ['-5', 0],
  ['soon', 0],
])('Retry-After: %s is %i ms', (value, ms) => {
  expect(
    retryAfterMs({ kind: 'answer', headers: { 'retry-after': value, date: 'Sun, 06 Nov 1994 08:49:00 GMT' } }),
  ).toBe(ms);
});

test.each([
  ['/a/b/c/d/e/f/g/h/i/j/k/l/m', false],
  ['/tiles/0/0/0/0/0/0.png', false],
  [`/x?path=${'/a'.repeat(30)}`, false],
  ['/a/b'.repeat(6), true],
])('%s is a trap: %s', (path, expected) => {
  expect(isTrap(`https://shop.test${path}`)).toBe(expected);
});
