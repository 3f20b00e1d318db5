import { cost, here, measure } from './measure.js';
import { findChromium } from './render.js';
import { answer, withHosts } from './servers.js';
import { hasCrawlee, PARALLEL, rxcrawl } from './tools.js';

const SIZE = 2000;
const FAN = 20;
const needsScripts = (id) => id % 20 === 19;
const pathOf = (id) => `/${needsScripts(id) ? 'review' : 'story'}/${id}`;
const textOf = (id) =>
  Array.from({ length: 120 }, (_, n) => ((id + 7) * (n + 3) * 2_654_435_761).toString(36)).join(' ');
const SCRIPT = `const box = document.querySelector('#box');
  if (box) fetch('/api' + location.pathname).then((r) => r.text()).then((text) => { box.innerHTML = '<p>' + text; });`;

function pageOf(id) {
  const children = Array.from({ length: FAN }, (_, k) => id * FAN + k + 1).filter((child) => child < SIZE);
  const links = children.map((child) => `<a href="${pathOf(child)}">Page ${child}</a>`).join(' ');
  const main = needsScripts(id) ? '<div id="box">Loading…</div>' : `<p>${textOf(id)}</p>`;
  return `<!doctype html><title>Page ${id}</title><main><h1>Page ${id}</h1>${main}</main><nav>${links}</nav><script src="/app.js"></script>`;
}

/** A site where every page has a script, and one in twenty needs it. */
export function adaptive() {
  const browser = findChromium();
  const filled = new Set();
  const listener = ({ url }, response) => {
    const id = Number(url.split('/').at(-1));
    if (url === '/app.js') response.writeHead(200, { 'content-type': 'text/javascript' }).end(SCRIPT);
    else if (url.startsWith('/api/')) {
      filled.add(id);
      answer(response, textOf(id));
    } else answer(response, id < SIZE ? pageOf(id) : undefined);
  };
  const timed = async (name, run) => {
    filled.clear();
    return `${name}: ${cost(await run())}, ${filled.size} of ${SIZE / 20} pages filled in`;
  };
  return withHosts(1, listener, async ([origin]) => {
    const ours = (flag) => timed(flag, () => rxcrawl([origin, flag, '--browser', browser], SIZE));
    const theirs = () =>
      measure([process.execPath, here('programs/crawlee-adaptive.js'), `${origin}/`, PARALLEL, browser]);
    return [
      await ours('--render-auto'),
      await ours('--render'),
      ...(hasCrawlee ? [await timed('AdaptivePlaywrightCrawler', theirs)] : []),
    ];
  });
}
