import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { type CrawlOptions, type Roots, readRootList, type Stage, UsageError } from '../index.js';

/** As commander gives them: most already have the library's names and types. */
export interface CrawlFlags extends Omit<CrawlOptions, 'output' | 'crawl'> {
  crawl?: string;
  input?: string[];
  output?: string;
  use?: string[];
  maxTime?: number;
  delay?: number;
  timeout?: number;
  hostPatience?: number;
  maxBody?: number;
}

export async function toOptions(flags: Omit<CrawlFlags, 'input'>): Promise<CrawlOptions> {
  const { use = [], maxTime, delay, timeout, hostPatience, maxBody, ...same } = flags;
  return {
    ...same,
    stages: await Promise.all(use.map(loadStage)),
    maxTimeMs: maxTime,
    delayMs: delay,
    timeoutMs: timeout,
    hostPatienceMs: hostPatience,
    maxBodyBytes: maxBody,
  };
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

async function loadStage(file: string): Promise<Stage> {
  const module = await import(pathToFileURL(path.resolve(file)).href).catch((error) => {
    throw new UsageError(`--use ${file} cannot be loaded: ${String(error?.message ?? error).split('\n')[0]}`);
  });
  if (typeof module.default === 'function') return module.default;
  throw new UsageError(`--use ${file} must have an RxJS operator as its default export.`);
}
