import { from, lastValueFrom, tap, toArray } from 'rxjs';
import type { Stage } from '../../operators/types/page.js';
import { RxcrawlError } from '../errors.js';
import { type Entry, idKey, parseEntryKey, type RecordRow } from '../frontier/state/schema.js';
import { completeRow } from '../frontier/state/stored-page.js';
import { isHtml } from '../html/media-type.js';
import type { ReferenceSource } from '../html/references/references.js';
import type { CrawlOptions } from '../options/options.js';
import type { Settings } from '../options/settings.js';
import { scan } from '../store/scan.js';
import type { StoreReader } from '../store/store.js';
import { hostOf, withoutWww } from '../url/parts.js';
import { parseRoot, type RootInput, type Roots } from '../url/root.js';
import { type FileData, lookUpIn, readRow, withCrawl } from './crawled.js';
import { Findings, type LinkReport } from './findings.js';
import { anchorsOf, linksIn } from './links.js';
import { Verdicts } from './verdicts.js';

/** Crawls a site, tests everything that it refers to, and then goes through its pages for the links that do not work. */
export async function checkSite(roots: Roots, options: CrawlOptions, settings: Settings): Promise<LinkReport> {
  const ownHosts = new Set<string>();
  const crawlOptions: CrawlOptions = {
    ...options,
    // The links on the deepest pages are tested too.
    depth: settings.depth + 1,
    accept: ['text/css', 'image/svg+xml'],
    stages: readLinks(settings.render, ownHosts),
    testOutside: !settings.offline,
  };
  let starts = roots;
  if (settings.offline && (settings.scope === 'path' || settings.scope === 'any')) {
    // Here the scope does not end where the roots' hosts do.
    const list = await listOf(roots);
    starts = list;
    crawlOptions.exclude = [...settings.exclude, otherHostsThan(list)];
    crawlOptions.testOutside = true;
  }

  return withCrawl(starts, crawlOptions, async (store, summary) => {
    const findings = new Findings(settings.render);
    const rootHosts = await judgePages(
      store,
      findings,
      new Verdicts(lookUpIn(store, summary.ending, ownHosts), settings.render),
      settings.depth,
    );
    // A host outside the scope that stops answering has verdicts on its links, and is no trouble of the site's.
    const unreachable = summary.unreachable.filter(({ host }) => rootHosts.has(host) || ownHosts.has(withoutWww(host)));
    for (const { host, reason } of unreachable) findings.cutShort(`${host} stopped answering: ${reason}`);
    settings.onSummary?.({ ...summary, unreachable });
    if (findings.pages > 0 || summary.ending === 'signal' || summary.ending === 'max-time') return findings.finish();
    const cause = summary.rootProblem ?? unreachable[0]?.reason ?? 'no root leads to an HTML page';
    throw new RxcrawlError(`No page could be checked: ${cause}`);
  });
}

async function listOf(roots: Roots): Promise<RootInput[]> {
  if (roots === undefined) return [];
  if (typeof roots === 'string' || roots instanceof URL || 'url' in roots) return [roots];
  const all = await lastValueFrom(from(roots).pipe(toArray()));
  return all.filter((root): root is RootInput => !(root instanceof Error));
}

function otherHostsThan(roots: Iterable<RootInput>): RegExp {
  const hosts = Array.from(roots, (root) => {
    const { url } = parseRoot(typeof root === 'string' || root instanceof URL ? root : root.url);
    return withoutWww(hostOf(url)).replace(/\W/g, '\\$&');
  });
  return new RegExp(`^(?!https?://(?:www\\.)?(?:${[...new Set(hosts)].join('|')})/)`);
}

/** Notes everything that a file refers to, and steers the crawl to all of it. */
function readLinks(keepRoutes: boolean, hosts: Set<string>): Stage {
  return tap((page) => {
    const source = { url: page.url, body: page.body, headers: page.headers };
    const data: FileData = { links: linksIn(source, keepRoutes), anchors: anchorsOf(source) };
    const { refresh } = data.anchors;
    if (refresh !== undefined && page.headers.refresh !== undefined)
      data.links.push([refresh.split('#', 1)[0] as string, ['']]);
    page.links = data.links.map(([target]) => target);
    Object.assign(page.data, data);
    hosts.add(withoutWww(hostOf(page.url)));
  });
}

/** Gives the hosts of the roots. */
async function judgePages(
  store: StoreReader,
  findings: Findings,
  verdicts: Verdicts,
  maxDepth: number,
): Promise<Set<string>> {
  const rootHosts = new Set<string>();
  for await (const rows of scan(store, 'urls', undefined, 100)) {
    const entries = rows
      .map(([key, json]) => ({ ...parseEntryKey(key), entry: JSON.parse(json) as Entry }))
      .filter(({ sitemap, entry }) => !sitemap && entry.state !== 'alias' && entry.depth <= maxDepth);
    const keys = entries.map(({ entry }) => idKey(entry.id ?? 0));
    const records = await store.get('records', keys);
    for (const [at, { url, entry }] of entries.entries()) {
      if (entry.root) rootHosts.add(hostOf(url));
      if (entry.depth === 0 && !(await isRedirectTarget(store, url, entry))) {
        await findings.judgeStart(url, entry.parent ?? undefined, verdicts);
      }
      const row: RecordRow | undefined = JSON.parse(records[at] ?? 'null') ?? undefined;
      const { links } = (row?.record.data ?? {}) as Partial<FileData>;
      if (row === undefined || links === undefined) continue;
      if (isHtml(row.record.contentType)) findings.countPage();
      const source = async (): Promise<ReferenceSource | undefined> => {
        const { body, headers = {} } = await completeRow(store, keys[at] as string, row, true);
        return body && { url, body, headers };
      };
      await findings.judge({ name: url, links, source }, verdicts);
    }
  }
  return rootHosts;
}

async function isRedirectTarget(store: StoreReader, url: string, { parent }: Entry): Promise<boolean> {
  return typeof parent === 'string' && (await readRow<Entry>(store, 'urls', parent))?.onward === url;
}
