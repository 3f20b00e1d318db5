import { type ExportOptions, exportCrawl, formatAmount, openStore, UsageError } from '../index.js';
import { EXIT, type ExitStatus } from './exit.js';
import { type CrawlFlags, toOptions, toOutput } from './to-options.js';

export interface ExportFlags extends CrawlFlags {
  format?: string;
  quiet?: boolean;
}

export async function exportCommand(db: string, { crawl, quiet, format, ...flags }: ExportFlags): Promise<ExitStatus> {
  const output = toOutput(flags.output);
  const options = {
    ...(await toOptions(flags)),
    onProgress: undefined,
    log: undefined,
    output,
    format: format?.toLowerCase() as ExportOptions['format'],
  };
  if (options.format === 'warc' && output === process.stdout && process.stdout.isTTY) {
    throw new UsageError('A WARC file holds raw bytes, unfit for a terminal. Name a file with --output.');
  }
  const saved = await openStore(db, { crawl });
  const files = await exportCrawl(saved, options).finally(() => saved.close());
  if (files !== undefined && !quiet) process.stderr.write(`Wrote ${formatAmount(files, 'file')} to ${flags.output}.\n`);
  return EXIT.done;
}
