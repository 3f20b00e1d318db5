import { execFileSync } from 'node:child_process';
import { spaHandler } from '../support/spa-handler.js';
import { cost, isInstalled, Missing } from './measure.js';
import { withHosts } from './servers.js';
import { crawlee, hasCrawlee, rxcrawl } from './tools.js';

const SIZE = 300;

export function findChromium() {
  if (!isInstalled('chromium')) throw new Missing('chromium');
  return execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
}

/** Both crawlers get the same browser. The memory shown is the largest single process's. */
export function render() {
  const browser = findChromium();
  const app = spaHandler(SIZE);
  const items = new Set();
  const listener = (request, response) => {
    if (request.url.startsWith('/api/')) items.add(request.url);
    app(request, response);
  };
  return withHosts(1, listener, async ([origin]) => {
    const ours = await rxcrawl([origin, '--render', '--browser', browser], SIZE);
    const figure = `${SIZE} pages: ${cost(ours)}`;
    if (!hasCrawlee) return figure;
    items.clear();
    const theirs = await crawlee(`${origin}/`, browser);
    if (items.size !== SIZE) throw new Error(`Crawlee rendered ${items.size} of ${SIZE} pages`);
    return `${figure}; ${(theirs.seconds / ours.seconds).toFixed(1)}x PlaywrightCrawler (${cost(theirs)}, the same pages)`;
  });
}
