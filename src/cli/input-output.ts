// What `-i` and `-o` mean, where `-` is a standard stream.
import fs from 'node:fs';
import { type RootInput, type Roots, readRootList, streamRootList, UsageError } from '../index.js';

export function toOutput(file: string | undefined): string | NodeJS.WritableStream {
  return file === undefined || file === '-' ? process.stdout : file;
}

export async function toRoots(urls: string[], inputs: string[] = []): Promise<Roots> {
  if (urls.length + inputs.length === 0) throw new UsageError('Give a URL to crawl, or see rxcrawl --help.');
  if (inputs.length === 0) return urls;
  // A pipe or a terminal may go on giving roots for as long as the crawl runs.
  const isLive = inputs.includes('-') && !fs.fstatSync(0).isFile();
  const files = [...new Set(inputs)].filter((file) => !(isLive && file === '-'));
  const lists = [urls, ...(await Promise.all(files.map(readRootList)))];
  function* listed(): Generator<RootInput> {
    // Taken out, so that a list of a million is not held for the whole crawl.
    while (lists.length > 0) yield* lists.shift() ?? [];
  }
  async function* live(): AsyncGenerator<RootInput | Error> {
    yield* listed();
    yield* streamRootList(process.stdin, 'standard input');
  }
  return isLive ? live() : listed();
}
