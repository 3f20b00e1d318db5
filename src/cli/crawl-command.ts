import { crawl } from '../index.js';
import type { ExitStatus } from './exit.js';
import { type LogFlags, takeLogFlags } from './logger.js';
import { supervise } from './supervise.js';
import { type CrawlFlags, toOptions, toOutput, toRoots } from './to-options.js';

export async function crawlCommand(urls: string[], allFlags: CrawlFlags & LogFlags): Promise<ExitStatus> {
  const [logFlags, { input, ...flags }] = takeLogFlags(allFlags);
  const options = { ...(await toOptions(flags)), output: toOutput(flags.output) };
  const roots = await toRoots(urls, input);
  return supervise(logFlags, options.output === process.stdout, (supervision) =>
    crawl(roots, { ...options, ...supervision }).forEach(() => {}),
  );
}
