import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { findBrowser } from '../../src/render/find-browser.js';
import { SWITCHES } from '../../src/render/switches.js';
import { digest } from '../../src/saved/report/digest.js';
import { describeInBrowser } from '../render/support.js';
import { rxcrawl } from '../support/command.js';
import { scratch } from '../support/scratch.js';
import { anchors, range, serve } from '../support/site.js';

const HOSTILE = '</div></td><img id=planted src=x onerror="document.title=1">';

describeInBrowser('the HTML report', () => {
  test("shows the crawl, searches its failures, and keeps pages' text as text", async () => {
    const site = await serve({
      '/': `<title>${HOSTILE.replaceAll('<', '&lt;')}</title>${anchors('shelf', 'lost')}`,
      '/shelf': anchors('broken', "it's"),
      '/broken': { status: 500 },
    });
    const file = scratch();
    await rxcrawl(site.url(), '--db', file('db'), '--tries', 1);
    await rxcrawl('report', file('db'), '--html', file('report.html'));
    expect(fs.readFileSync(file('report.html'), 'utf8')).not.toMatch(/<(?:img|link|script src)/);

    const { chromium } = await import('playwright-core');
    const browser = await chromium.launch({ executablePath: findBrowser(undefined), args: SWITCHES });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(pathToFileURL(file('report.html')).href);
    const failures = () => page.locator('#failures tbody tr:visible').allInnerTexts();

    expect(await page.locator('h2').allInnerTexts()).toEqual([
      'Status',
      'Depth',
      'URLs over time',
      'Skipped',
      'Slowest',
      'Largest',
      'Hosts',
      'Failures',
    ]);
    expect([await page.title(), await page.innerText('main')]).toEqual([
      'Crawl report',
      expect.stringContaining(HOSTILE),
    ]);
    expect(await failures()).toHaveLength(3);
    await page.fill('#search', 'SHELF 500');
    expect(await failures()).toEqual([`500\t${site.url('/broken')}\t${site.url('/shelf')}`]);
  });
});

test('what a report keeps is bounded, and a flood of one failure hides no other', async () => {
  const record = (i, more) => ({
    url: `/${i}`,
    depth: i,
    parent: '/',
    durationMs: i,
    fetchedAt: new Date(i * 999).toISOString(),
    ...more,
  });
  const batches = [
    range(20_000, (i) => record(i, { outcome: 'http-error', status: 404 })),
    range(20_000, (i) => record(i, { outcome: 'ok', bytes: -i })),
    [record(0, { outcome: 'failed', error: { code: 'tls' } })],
  ];
  const { failures, depths, timeline, slowest, largest } = await digest(batches);
  expect([failures.length, failures.at(-1).error.code, depths.length]).toEqual([501, 'tls', 31]);
  expect([timeline.counts.length <= 60, timeline.counts.reduce((a, b) => a + b)]).toEqual([true, 40_001]);
  expect([slowest[0].url, largest[0].url, slowest.length]).toEqual(['/19999', '/0', 10]);
});
