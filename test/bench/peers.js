// Whole jobs beside the quickest other way that we know to do each.
import { cost, Missing, measure, typical } from './measure.js';
import { withNginx } from './nginx.js';
import { compare, JDK, POSTGRESQL } from './sites.js';
import {
  hasMdream,
  hasScrapy,
  hasWget2,
  OWN_HOST,
  PARALLEL,
  RXCRAWL,
  SAVING,
  SCRAPING,
  scrapy,
  wget2,
  wget2WithMdream,
} from './tools.js';

const JOBS = {
  markdown: {
    flags: ['--fields', 'markdown', ...SAVING],
    name: 'wget2 with mdream',
    isInstalled: hasWget2 && hasMdream,
    peer: wget2WithMdream,
    runs: 3,
  },
  mirror: {
    flags: ['--format', 'mirror', '-o', 'out', '-q'],
    name: 'wget2 -kpE',
    isInstalled: hasWget2,
    peer: (root) => wget2(root, ['-k', '-p', '-E']),
    runs: 3,
  },
  // Scrapy takes minutes on the large site.
  scrape: { flags: [...SCRAPING, '-q'], name: 'Scrapy', isInstalled: hasScrapy, peer: scrapy, runs: 1 },
};

function beside(folder, { flags, name, isInstalled, peer, runs }) {
  if (!isInstalled) throw new Missing(name);
  return withNginx(folder, {}, async ({ root, takePages }) => {
    const [mine, theirs] = [[], []];
    let pages;
    let agreement;
    for (let i = 0; i < runs; i++) {
      mine.push(await measure([...RXCRAWL, root, '--per-host', PARALLEL, ...OWN_HOST, ...flags]));
      pages = await takePages();
      theirs.push(await peer(root));
      agreement = compare(name, pages, await takePages());
    }
    const ratio = typical(theirs).seconds / typical(mine).seconds;
    return `${pages.size} pages: ${cost(typical(mine))}; ${ratio.toFixed(2)}x ${name} (${cost(typical(theirs))}, ${agreement})`;
  });
}

export const PEERS = {
  markdown: () => beside(JDK, JOBS.markdown),
  mirror: () => beside(JDK, JOBS.mirror),
  scrape: () => beside(JDK, JOBS.scrape),
  'scrape-small': () => beside(POSTGRESQL, JOBS.scrape),
  'markdown-small': () => beside(POSTGRESQL, JOBS.markdown),
};
