// Crawlee doing the same job: follow a site's links and save each page. With a browser's path, it renders them.
import { createRequire } from 'node:module';

const [root, parallel, browser] = process.argv.slice(2);
const { CheerioCrawler, PlaywrightCrawler } = createRequire(`${process.env.CRAWLEE_DIR}/`)('crawlee');

const crawler = browser
  ? new PlaywrightCrawler({
      minConcurrency: 4,
      maxConcurrency: Number(parallel),
      launchContext: {
        launchOptions: { executablePath: browser, args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*'] },
      },
      async requestHandler({ request, page, enqueueLinks, pushData }) {
        await page.waitForSelector('h1');
        await pushData({ url: request.url, html: await page.content() });
        await enqueueLinks();
      },
    })
  : new CheerioCrawler({
      minConcurrency: Number(parallel),
      maxConcurrency: Number(parallel),
      maxRequestRetries: 0,
      async requestHandler({ request, body, enqueueLinks, pushData }) {
        await pushData({ url: request.url, html: body.toString() });
        await enqueueLinks();
      },
    });
await crawler.run([root]);
