import path from 'node:path';
import { crawl } from '../crawl.js';
import { RxcrawlError } from '../errors.js';
import { type ContentOptions, type CrawlOptions, DEFAULTS } from '../options/options.js';
import { LINK_CHECK, readSettings } from '../options/settings.js';
import type { Summary } from '../run/monitor.js';
import { connect } from '../store/open.js';
import { temporaryFolder } from '../store/temporary.js';
import type { Roots } from '../url/root.js';
import { gather, type LinkReport } from './gather.js';
import { collectReferences } from './references.js';
import { Verdicts } from './verdicts.js';

export type CheckOptions = Omit<
  CrawlOptions,
  keyof ContentOptions | 'db' | 'crawl' | 'output' | 'follow' | 'saveType' | 'retryFailed' | 'refresh' | 'refreshDepth'
>;

/** Crawls, tests everything that the pages refer to, inside the scope and out, and lists what does not work. */
export async function check(roots: Roots, options: CheckOptions = {}): Promise<LinkReport> {
  const { depth, render } = readSettings(options);
  const folder = temporaryFolder();
  const db = path.join(folder.path, 'store');
  let summary: Summary | undefined;
  try {
    await crawl(roots, {
      ...options,
      db,
      // The links on the deepest pages are tested too.
      depth: depth + 1,
      stages: collectReferences(),
      onSummary: (result): void => {
        summary = result;
      },
      [LINK_CHECK as symbol]: true,
    }).forEach(() => {});
    const store = await connect({ db, crawl: DEFAULTS.crawl }, { log: {} });
    const { inside, report } = await gather(store, new Verdicts(store, render), depth).finally(() => store.close());
    if (summary === undefined) return report;
    // A host outside the scope that stops answering leaves its links unchecked, and the check complete.
    const unreachable = summary.unreachable.filter(({ host }) => inside.has(host));
    options.onSummary?.({ ...summary, unreachable });
    if (report.pages > 0 || summary.ending === 'signal') return report;
    const cause = summary.rootProblem ?? unreachable[0]?.reason ?? 'no root leads to an HTML page';
    throw new RxcrawlError(`No page could be checked: ${cause}`);
  } finally {
    folder.remove();
  }
}
