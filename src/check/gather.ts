import { type Entry, idKey, parseEntryKey, type RecordRow } from '../frontier/state/schema.js';
import { scan } from '../store/scan.js';
import type { StoreReader } from '../store/store.js';
import { hostOf } from '../url/parts.js';
import type { PageLinks } from './references.js';
import type { Verdict, Verdicts } from './verdicts.js';

export interface LinkProblem {
  /** The link as its pages have it, made absolute: with its fragment, and before any redirect. */
  url: string;
  status: number | null;
  reason: string;
  /** Every page that has the link. Empty for a root. */
  linkedFrom: string[];
}

export interface LinkReport extends Record<Verdict['kind'], LinkProblem[]> {
  pages: number;
  /** Counted on each page that has them. */
  links: number;
}

/** Goes through a finished check's pages for the links that do not work. `inside` has the hosts that were crawled. */
export async function gather(
  store: StoreReader,
  verdicts: Verdicts,
  maxDepth: number,
): Promise<{ report: LinkReport; inside: Set<string> }> {
  const report: LinkReport = { broken: [], blocked: [], unchecked: [], pages: 0, links: 0 };
  const problems = new Map<string, LinkProblem>();
  const inside = new Set<string>();
  const test = async (url: string, page: string | null | undefined): Promise<void> => {
    const verdict = problems.has(url) ? undefined : await verdicts.of(url);
    if (verdict !== undefined) {
      const problem = { url, status: verdict.status, reason: verdict.reason, linkedFrom: [] };
      problems.set(url, problem);
      report[verdict.kind].push(problem);
    }
    if (page) problems.get(url)?.linkedFrom.push(page);
  };

  for await (const rows of scan(store, 'urls', undefined, 100)) {
    for (const [key, json] of rows) {
      const entry: Entry = JSON.parse(json);
      const { url, sitemap } = parseEntryKey(key);
      if (sitemap || entry.depth > maxDepth) continue;
      // Roots and a sitemap's entries, which no page need link to.
      if (entry.depth === 0 && entry.reason !== 'scope' && !(await isRedirectTarget(store, url, entry))) {
        await test(url, entry.parent);
      }
      const references = await referencesOf(store, entry);
      if (references !== undefined || entry.root) inside.add(hostOf(url));
      if (references === undefined) continue;
      report.pages++;
      report.links += references.length;
      for (const reference of references) await test(reference, url);
    }
  }
  for (const list of [report.broken, report.blocked, report.unchecked]) list.sort((a, b) => (a.url < b.url ? -1 : 1));
  return { report, inside };
}

async function isRedirectTarget(store: StoreReader, url: string, { parent }: Entry): Promise<boolean> {
  const [json] = parent ? await store.get('urls', [parent]) : [];
  return json !== undefined && (JSON.parse(json) as Entry).onward === url;
}

async function referencesOf(store: StoreReader, { id }: Entry): Promise<string[] | undefined> {
  const [json] = id === undefined ? [] : await store.get('records', [idKey(id)]);
  const { record }: Partial<RecordRow> = JSON.parse(json ?? '{}');
  return (record?.data as PageLinks | undefined)?.references;
}
