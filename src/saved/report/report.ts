import fs from 'node:fs';
import path from 'node:path';
import type { CrawlRecord } from '../../../operators/types/record.js';
import type { LeftHost, RecordRow } from '../../frontier/state/schema.js';
import type { Totals } from '../../frontier/state/totals.js';
import { LIVE_FILE, StoreInUseError } from '../../store/level/folder.js';
import { readRows } from '../reread.js';
import { type HostStatus, openStore, type SavedCrawl } from '../saved-crawl.js';
import { Top } from './top.js';

const HOSTS_LISTED = 100;

export interface Report {
  /** A crawl holds the store, so only its live totals can be had. */
  running: boolean;
  totals: Totals;
  /** The largest, by pages visited and queued. */
  hosts: HostStatus[];
  unreachable: LeftHost[];
}

/** A saved crawl's totals and hosts, or a running one's totals. */
export async function report(db: string, options: { crawl?: string | undefined } = {}): Promise<Report> {
  let saved: SavedCrawl;
  try {
    saved = await openStore(db, options);
  } catch (error) {
    const live = error instanceof StoreInUseError ? path.join(db, LIVE_FILE) : undefined;
    if (live === undefined || !fs.existsSync(live)) throw error;
    return { running: true, totals: JSON.parse(fs.readFileSync(live, 'utf8')).totals, hosts: [], unreachable: [] };
  }
  return reportOn(saved).finally(() => saved.close());
}

/** One self-contained page, whose size does not grow with the crawl's. */
export async function htmlReport(saved: SavedCrawl): Promise<string> {
  const [{ digest }, { reportPage }] = await Promise.all([import('./digest.js'), import('./html/page.js')]);
  return reportPage(await reportOn(saved), await digest(standingVisits(saved)));
}

/** The current record of each URL, also of the pages that a stage dropped. */
async function* standingVisits(saved: SavedCrawl): AsyncGenerator<CrawlRecord[]> {
  const takes = ({ hidden }: RecordRow): boolean => hidden === undefined || hidden === 'dropped';
  for await (const rows of readRows(saved.store, { takes })) yield rows.map(({ row }) => row.record);
}

async function reportOn(saved: SavedCrawl): Promise<Report> {
  const hosts = new Top<HostStatus>(HOSTS_LISTED, ({ pages, queued }) => pages + queued);
  for await (const host of saved.hosts()) hosts.add(host);
  return { running: false, ...(await saved.status()), hosts: hosts.items };
}
