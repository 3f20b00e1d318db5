import { type CrawlOptions, crawl } from '../index.js';
import { type LogFlags, takeLogFlags } from './logger.js';
import { type ExitStatus, supervise } from './supervise.js';
import { toRoots } from './user-files.js';

export type CrawlFlags = CrawlOptions & LogFlags & { input?: string[] };

export async function crawlCommand(urls: string[], flags: CrawlFlags): Promise<ExitStatus> {
  const [logFlags, { input = [], ...options }] = takeLogFlags(flags);
  const isResuming = urls.length + input.length === 0 && typeof options.db === 'string';
  const roots = isResuming ? undefined : await toRoots(urls, input);
  const output = options.output === '-' ? process.stdout : options.output;
  return supervise(
    logFlags,
    true,
    (supervision) =>
      crawl(roots, { defaultOutput: process.stdout, ...options, output, ...supervision }).forEach(() => {}),
    options,
  );
}
