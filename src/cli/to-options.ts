import { type CrawlOptions, type Roots, readRootList, UsageError } from '../index.js';

/** The library's options as the command line gave them. */
export interface CrawlFlags extends Omit<CrawlOptions, 'output' | 'crawl'> {
  crawl?: string;
  input?: string[];
  output?: string;
}

/** To be deleted: the flags are the options. */
export async function toOptions(flags: Omit<CrawlFlags, 'input'>): Promise<CrawlOptions> {
  return flags;
}

export function toOutput(file: string | undefined): string | NodeJS.WritableStream {
  return file === undefined || file === '-' ? process.stdout : file;
}

export async function toRoots(urls: string[], inputs: string[] = []): Promise<Roots> {
  if (urls.length + inputs.length === 0) throw new UsageError('Give a URL to crawl, or see rxcrawl --help.');
  if (inputs.length === 0) return urls;
  const lists = [urls, ...(await Promise.all(inputs.map(readRootList)))];
  return (function* (): Generator<string> {
    // Taken out, so that a list of a million is not held for the whole crawl.
    while (lists.length > 0) yield* lists.shift() ?? [];
  })();
}
