import { expect, test } from 'vitest';
import { anchors, serve } from '../support/site.js';
import { serveSpa, spaPaths } from '../support/spa.js';
import { spaReply } from '../support/spa-handler.js';
import { browserOf, canListProcesses, describeInBrowser, outcomes, rendered, scripted } from './support.js';

const SOUND = scripted(`say('sound')`);

/** Crawls a page with a fault between two sound ones, in one tab after another. */
async function crawlPast(script, options = {}) {
  const site = await serve({
    '/': scripted('', anchors('/fault')),
    '/fault': scripted(script, 'faulty'),
    '/after': SOUND,
  });
  const records = await rendered(['/', '/fault', '/after'].map(site.url), { concurrency: 1, ...options });
  expect(records['/after']).toMatchObject({ outcome: 'ok', text: 'sound' });
  return { site, record: records['/fault'] };
}

describeInBrowser('a page with a fault', () => {
  test.each([
    ['loops for ever', 'for (;;);'],
    ['opens dialogs for ever', `for (;;) alert('again');`],
  ])('one that %s times out alone', async (_, script) => {
    const { record } = await crawlPast(script, { timeoutMs: 3000 });
    expect(record).toMatchObject({ outcome: 'failed', error: { code: 'timeout' } });
  });

  test('one that eats memory crashes alone', async () => {
    const { record } = await crawlPast('for (const all = []; ; ) all.push(new Array(1e6).fill(0.5));', {
      timeoutMs: 60_000,
    });
    expect(record).toMatchObject({ outcome: 'failed', error: { code: 'render-crash' } });
  });

  test.each([
    ['opens dialogs', `alert('a'); confirm('b'); prompt('c'); print(); onbeforeunload = () => 'stay';`],
    ['opens pop-ups', `for (let n = 0; n < 20; n++) open('/popup');`],
    ['hangs when it is left', `onpagehide = onbeforeunload = () => { for (;;); };`],
    ['closes its window', 'close();'],
    ['throws', `queueMicrotask(() => { throw new Error('oops'); });`],
  ])('one that %s is harmless', async (_, script) => {
    const { site, record } = await crawlPast(`${script} say('done')`);
    expect(record.text).toContain('done');
    expect(site.count('/popup')).toBe(0);
  });

  test('a page that loops does not hold up the pages beside it', async () => {
    const app = await serveSpa(6, { '/loop': scripted('for (;;);') });
    const records = await rendered([app.url('/loop'), app.url()], { timeoutMs: 8000 });

    expect(outcomes(records)).toEqual({
      ...Object.fromEntries(spaPaths(6).map((path) => [path, 'ok'])),
      '/loop': 'timeout',
    });
  });

  test.runIf(canListProcesses)('a dead browser is restarted, and no page is lost or fetched again', async () => {
    const killOnce = ({ nth }) => {
      if (nth === 1) process.kill(browserOf().pid, 'SIGKILL');
      return spaReply(10, '/api/items/3');
    };
    const app = await serveSpa(10, { '/api/items/3': killOnce });
    const warnings = [];
    const records = await rendered(app.url(), { log: { warn: (message) => warnings.push(message) } });

    for (const path of spaPaths(10))
      expect([records[path].title, app.count(path)]).toEqual([expect.stringMatching(/^Item/), 1]);
    expect(warnings).toEqual(['The browser has stopped working: starting another']);
  });

  test.runIf(canListProcesses)('a page that kills every browser fails alone', async () => {
    const app = await serveSpa(5, {
      '/killer': scripted(`await read('/kill')`),
      '/kill': () => void process.kill(browserOf().pid, 'SIGKILL'),
    });
    const records = await rendered([app.url(), app.url('/killer')]);

    expect(outcomes(records)).toEqual({
      ...Object.fromEntries(spaPaths(5).map((path) => [path, 'ok'])),
      '/killer': 'render-crash',
    });
  });
});
