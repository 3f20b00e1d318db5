// Crawlee choosing for itself which pages to render. It saves each page's text.
import { createRequire } from 'node:module';

const [root, parallel, browser] = process.argv.slice(2);
const { AdaptivePlaywrightCrawler } = createRequire(`${process.env.CRAWLEE_DIR}/`)('crawlee');

await new AdaptivePlaywrightCrawler({
  minConcurrency: 4,
  maxConcurrency: Number(parallel),
  launchContext: {
    launchOptions: { executablePath: browser, args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*'] },
  },
  async requestHandler({ request, querySelector, enqueueLinks, pushData }) {
    await pushData({ url: request.url, text: (await querySelector('main p')).text() });
    await enqueueLinks();
  },
}).run([root]);
