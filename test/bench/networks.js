// Crawls that the network should limit, against what that limit allows.
import { cost } from './measure.js';
import { answer, catalogue, withHosts } from './servers.js';
import { rxcrawl } from './tools.js';

const shareOf = (limit, run) =>
  `${cost(run)}; ${((100 * limit) / run.seconds).toFixed(1)}% of the limit (${limit.toFixed(2)} s)`;

function wide() {
  const [hosts, size, latencyMs, concurrency] = [100, 300, 500, 512];
  const pages = catalogue(size, 20, 'tea '.repeat(5000));
  const distant = ({ url }, response) =>
    setTimeout(answer, url === '/robots.txt' ? 0 : latencyMs, response, pages(url));
  return withHosts(hosts, distant, async (roots) =>
    shareOf(
      (hosts * size * latencyMs) / 1000 / concurrency,
      await rxcrawl([...roots, '-c', concurrency], hosts * size),
    ),
  );
}

function narrow() {
  const [size, bytesPerMs] = [1350, 10_000];
  const pages = catalogue(size, 40, 'tea '.repeat(25_000));
  const link = { busyUntil: 0, bytes: 0 };
  const thin = ({ url }, response) => {
    const body = pages(url);
    link.bytes += body?.length ?? 0;
    link.busyUntil = Math.max(link.busyUntil, performance.now()) + (body?.length ?? 0) / bytesPerMs;
    setTimeout(answer, link.busyUntil - performance.now(), response, body);
  };
  return withHosts(1, thin, async (roots) => {
    const run = await rxcrawl(roots, size);
    return shareOf(link.bytes / bytesPerMs / 1000, run);
  });
}

async function silent() {
  const [healthy, size] = [10, 600];
  const pages = catalogue(size, size);
  const leaf = (url) => (url === '/' ? pages(url) : pages(url) && '<title>Leaf</title>');
  async function healthySeconds(mute) {
    let lastAnswerAt = 0;
    const listener = ({ url }, response, host) => {
      if (host < mute && url.startsWith('/shelf')) return;
      if (host >= mute) lastAnswerAt = performance.now();
      setTimeout(answer, 50, response, leaf(url));
    };
    const flags = ['--timeout', '10s', '--host-patience', '5s'];
    const { began } = await withHosts(mute + healthy, listener, (roots) =>
      rxcrawl([...roots, ...flags], healthy * size + mute, { statuses: [0, 4] }),
    );
    return (lastAnswerAt - began) / 1000;
  }
  const alone = await healthySeconds(0);
  return `healthy hosts take ${((await healthySeconds(10)) / alone).toFixed(2)}x as long as the ${alone.toFixed(2)} s alone`;
}

export const NETWORKS = { wide, narrow, silent };
