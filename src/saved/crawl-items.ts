// On a crawl that made items, a further selector is one more column of those items.
import { parseRule } from '../../operators/select.js';
import { type ExportSettings, readExportSettings } from '../options/content.js';
import type { OptionsOf } from '../options/options.js';
import { readSavedOptions } from '../rows/saved-options.js';
import type { State } from '../rows/schema.js';
import type { StoreReader } from '../store/store.js';

export interface CrawlSelectors {
  each?: string | undefined;
  select: string[];
}

export async function crawlSelectors(store: StoreReader, state: State): Promise<CrawlSelectors> {
  const saved = await readSavedOptions(store, state);
  const { each, select = [] } = (saved?.options ?? {}) as Partial<CrawlSelectors>;
  return { each, select };
}

export function withCrawlItems(
  settings: ExportSettings,
  options: OptionsOf<'export'>,
  taken: CrawlSelectors,
): ExportSettings {
  if (taken.each === undefined || settings.each !== undefined || settings.rules.length === 0) return settings;
  const kept = taken.select.filter((rule) => !settings.selectedNames.includes(parseRule(rule).name));
  return readExportSettings({ ...options, each: taken.each, select: [...kept, ...settings.rules] });
}
