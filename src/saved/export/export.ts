import { UsageError } from '../../errors.js';
import { readState } from '../../frontier/state/transaction.js';
import { readExportSettings } from '../../options/content.js';
import { crawlSelectors, withCrawlItems } from '../crawl-items.js';
import type { ReadOptions, SavedCrawl } from '../saved-crawl.js';
import { type FormatName, formatOf } from './formats.js';
import { ExportJob, type ExportProgress, type ExportResult } from './job.js';
import { checkOutput, type Output } from './output.js';

export { EXPORT_FORMATS } from './formats.js';
export type { ExportProgress, ExportResult } from './job.js';
export { writeChunks } from './output.js';

export interface ExportOptions extends ReadOptions {
  /** By default CSV or WARC where the output's name says so, and otherwise JSONL. */
  format?: FormatName | null | undefined;
  /** A file or a stream; for `markdown`, `files` and `mirror`, a folder. A name that ends in .gz is compressed. */
  output: Output;
  /** Called several times a second. */
  onProgress?: ((progress: ExportProgress) => void) | null | undefined;
}

/** Writes out a saved crawl. */
export async function exportCrawl(saved: SavedCrawl, { onProgress, ...options }: ExportOptions): Promise<ExportResult> {
  const settings = readExportSettings(options);
  const { output } = options;
  if (output === undefined || output === null) throw new UsageError('An export needs an output.');
  const format = formatOf(settings.format, output);
  checkOutput(format, output);
  const [{ write }, state] = await Promise.all([format.load(), readState(saved.store)]);
  const taken = await crawlSelectors(saved.store, state);
  const job = new ExportJob({
    store: saved.store,
    state,
    settings: withCrawlItems(settings, options, taken),
    taken,
    format,
    output,
    onProgress,
  });
  await write(job);
  return job.finish();
}
