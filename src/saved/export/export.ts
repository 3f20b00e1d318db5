import { PassedOver } from '../../documents/passed-over.js';
import { UsageError } from '../../errors.js';
import { prepareReading, type ReadOptions, type SavedCrawl } from '../saved-crawl.js';
import { type FormatName, formatOf } from './formats.js';
import { ExportJob, type ExportProgress, type ExportResult } from './job.js';
import { checkOutput, type Output } from './output.js';

export { EXPORT_FORMATS } from './formats.js';
export type { ExportProgress, ExportResult } from './job.js';
export { writeChunks } from './output.js';

export interface ExportOptions extends ReadOptions {
  /** By default CSV, TSV, SQLite or WARC where the output's name says so, and otherwise JSONL. */
  format?: FormatName | null | undefined;
  /** A file or a stream; for `markdown`, `files` and `mirror`, a folder. A name that ends in .gz is compressed. */
  output: Output;
  /** Called several times a second. */
  onProgress?: ((progress: ExportProgress) => void) | null | undefined;
}

/** Writes out a saved crawl. */
export async function exportCrawl(saved: SavedCrawl, { onProgress, ...options }: ExportOptions): Promise<ExportResult> {
  const { state, settings, taken } = await prepareReading(saved.store, options);
  const { output } = options;
  if (output === undefined || output === null) throw new UsageError('An export needs an output.');
  const format = formatOf(settings.format, output);
  checkOutput(format, output);
  const { write } = await format.load();
  // A folder would lose its other pages, and an archive what its pages need.
  if (format.isFolder || format.needsAssets) settings.changed = false;
  const job = new ExportJob({ store: saved.store, state, settings, taken, format, output, onProgress });
  await write(job);
  const passedOver = PassedOver.for(settings, format.name);
  if (passedOver !== undefined && state.totals.other.count > 0) {
    for await (const rows of job.rows()) for (const { row } of rows) passedOver.saw(row.record);
    for (const note of passedOver.notes()) job.note(note);
  }
  return job.finish();
}
