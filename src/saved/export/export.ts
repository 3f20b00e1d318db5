import fs from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { ReaderGoneError, RxcrawlError, UsageError, writeError } from '../../errors.js';
import type { Log } from '../../log.js';
import type { ContentOptions } from '../../options/options.js';
import { toLine } from '../../text/json.js';
import { contentSettings, type SavedCrawl } from '../saved-crawl.js';
import { type FormatName, formatOf } from './formats.js';

export { EXPORT_FORMATS } from './formats.js';

export interface ExportOptions extends ContentOptions {
  /** By default CSV or WARC where the output's name says so, and otherwise JSONL. */
  format?: FormatName | undefined;
  /** A file or a stream; for `markdown` and `files`, a folder. A WARC file whose name ends in .gz is compressed. */
  output: string | NodeJS.WritableStream;
  /** Told how many of the crawl's URLs have been dealt with. */
  onProgress?: ((progress: { done: number; total: number }) => void) | undefined;
  /** Gets a warning about anything missing, and for a folder a line that says what was written. */
  log?: Log | undefined;
}

type Chunks = AsyncIterable<string | Buffer>;

/** Writes out a saved crawl. Resolves with the number of files written, for the formats that make a folder. */
export async function exportCrawl(saved: SavedCrawl, options: ExportOptions): Promise<number | undefined> {
  const { output, format: name, onProgress, log, ...content } = options;
  const format = formatOf(name, output).name;
  contentSettings(content);
  if (format === 'files' || format === 'markdown') {
    if (typeof output !== 'string') throw new UsageError(`--format ${format} needs a folder, given by --output.`);
    if (format === 'files') return (await import('./files.js')).writeFiles(saved.pages(content), output);
    return (await import('./markdown.js')).writeMarkdown(saved.pages(content), output);
  }
  if (format === 'warc') {
    const gzip = typeof output === 'string' && /\.gz$/i.test(output);
    await writeChunks((await import('./warc.js')).warcChunks(saved.pages(content), { gzip }), output);
  } else await writeChunks(format === 'csv' ? await csv(saved, content) : jsonl(saved, content), output);
  return undefined;
}

async function* jsonl(saved: SavedCrawl, content: ContentOptions): Chunks {
  for await (const batch of saved.batches(content, false)) yield batch.map(({ record }) => toLine(record)).join('');
}

async function csv(saved: SavedCrawl, content: ContentOptions): Promise<Chunks> {
  const { fields, selectedNames } = contentSettings(content);
  // The header comes first, so the names take a pass of their own. Only a user's stage makes it read the pages.
  const hasOwnStages = [content.stages ?? []].flat().length > 0;
  const names = new Set<string>();
  for await (const batch of saved.batches(hasOwnStages ? { ...content, fields: [] } : {}, false)) {
    for (const { record } of batch) for (const name in record.data) names.add(name);
  }
  const dataNames = [...new Set([...names, ...selectedNames])];
  return (await import('./csv.js')).csvChunks(saved.records(content), { dataNames, fields });
}

/** Ends quietly if the stream's reader goes away. */
export async function writeChunks(
  chunks: Chunks | Iterable<string>,
  output: string | NodeJS.WritableStream,
): Promise<void> {
  const isFile = typeof output === 'string';
  try {
    await pipeline(chunks, isFile ? fs.createWriteStream(output) : output, { end: isFile });
  } catch (cause) {
    if (cause instanceof RxcrawlError || (cause as NodeJS.ErrnoException).code === undefined) throw cause;
    const error = writeError(isFile ? output : 'The output', cause);
    if (!(error instanceof ReaderGoneError)) throw error;
  }
}
