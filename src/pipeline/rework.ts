// Puts a saved page through the same operators as a fetched one.
import { lastValueFrom, of } from 'rxjs';
import { addFields, onlyPages, runStages } from '../../operators/index.js';
import type { CrawlRecord } from '../../operators/types/record.js';
import type { Reading } from '../../operators/types/visit.js';
import type { HtmlContent } from '../html/content.js';
import { matchesType } from '../html/media-type.js';
import { readingOptionsOf, type SiteSettings } from '../options/content.js';
import type { StoredPage } from '../rows/stored-page.js';
import { hostOf } from '../url/parts.js';
import { CrawledPage } from './page.js';

export interface Rework {
  settings: Pick<SiteSettings, 'keywords' | 'content' | 'fields' | 'stages'> &
    Partial<
      Pick<
        SiteSettings,
        'omit' | 'chunk' | 'documents' | 'accept' | 'hasUserStages' | 'findSite' | 'each' | 'rules' | 'bySite'
      >
    >;
  keepRoutes: boolean;
  /** Awaited once the page is made, before any stage. */
  prepare?(content: HtmlContent): Promise<void> | undefined;
}

/** Undefined where a keyword or a stage drops the page. */
export async function rework(
  stored: StoredPage,
  { settings, keepRoutes, prepare }: Rework,
): Promise<(StoredPage & { content: CrawledPage | undefined }) | undefined> {
  const { headers, body } = stored;
  let { record } = stored;
  let page: CrawledPage | undefined;
  const isPage = record.kind !== undefined || matchesType(settings.accept ?? [], record.contentType);
  if (body && headers && isPage && !record.asset) {
    const source = { url: record.url, body, headers, ...readingOptionsOf(settings), keepRoutes };
    page = new CrawledPage(source, { ...record, context: stored.context });
    const { hasUserStages } = settings.findSite?.(hostOf(record.url)) ?? settings;
    if (hasUserStages) record = beforeStages(record);
    // Built-in stages add to what the crawl took, so that a forgotten selector is one more column.
    else page.data = { ...record.data };
    await prepare?.(page);
  }
  const reading = await lastValueFrom(
    of<Reading>({ record, page, headers }).pipe(
      onlyPages(settings.keywords.length > 0),
      runStages(settings.stages),
      addFields(settings.fields),
    ),
  );
  return reading.dropped ? undefined : { ...stored, record: { ...reading.record, ...reading.fields }, content: page };
}

/** The record without anything that the crawl's stages did to it, their failure included. */
function beforeStages(record: CrawlRecord): CrawlRecord {
  const { data, items, error, ...rest } = record as CrawlRecord & { error?: unknown };
  return { ...rest, outcome: 'ok' } as CrawlRecord;
}
