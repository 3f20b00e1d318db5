import { lastValueFrom, of } from 'rxjs';
import { addFields, onlyPages, runStages } from '../../operators/index.js';
import type { Reading } from '../../operators/types/visit.js';
import type { StoredPage } from '../frontier/state/stored-page.js';
import type { ContentSettings } from '../options/content.js';
import { CrawledPage } from './page.js';

export interface Rework {
  settings: Pick<ContentSettings, 'keywords' | 'content' | 'fields' | 'stages'>;
  keepRoutes: boolean;
}

/** Undefined where a keyword or a stage drops the page. */
export async function rework(
  { record, headers, body }: StoredPage,
  { settings, keepRoutes }: Rework,
): Promise<(StoredPage & { content: CrawledPage | undefined }) | undefined> {
  const source = body && headers && { url: record.url, body, headers, contentSelector: settings.content, keepRoutes };
  const page = source && record.charset !== undefined ? new CrawledPage(source, record) : undefined;
  const reading = await lastValueFrom(
    of<Reading>({ record, page, headers }).pipe(
      onlyPages(settings.keywords.length > 0),
      runStages(settings.stages),
      addFields(settings.fields),
    ),
  );
  if (reading.dropped) return undefined;
  return { record: { ...reading.record, ...reading.fields }, headers, body, content: page };
}
