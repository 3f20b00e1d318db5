import {
  check,
  formatAmount,
  formatCount,
  type LinkProblem,
  type LinkReport,
  printable,
  toJson,
  writeChunks,
} from '../index.js';
import { EXIT, type ExitStatus } from './exit.js';
import { type LogFlags, takeLogFlags } from './logger.js';
import { supervise } from './supervise.js';
import { type CrawlFlags, toOptions, toRoots } from './to-options.js';

export async function checkCommand(
  urls: string[],
  allFlags: CrawlFlags & LogFlags & { json?: boolean },
): Promise<ExitStatus> {
  const [logFlags, { input, json, ...flags }] = takeLogFlags(allFlags);
  const options = await toOptions(flags);
  const roots = await toRoots(urls, input);
  let found: LinkReport | undefined;
  // Each failed link is in the report, so the log need not name it too.
  if (logFlags.verbose === undefined) logFlags.logLevel ??= 'error';
  const status = await supervise(logFlags, false, async (supervision) => {
    found = await check(roots, { ...options, ...supervision });
  });
  if (found === undefined) return status;
  const { broken, blocked, unchecked } = found;
  await writeChunks(json ? [`${toJson({ broken, blocked, unchecked }, 2)}\n`] : reportText(found), process.stdout);
  return broken.length > 0 && status < EXIT.SIGINT ? EXIT.brokenLinks : status;
}

function* reportText({ broken, blocked, unchecked, pages, links }: LinkReport): Generator<string> {
  // The broken ones come last, where a reader of a CI log looks first.
  for (const problem of unchecked) yield problemText('UNCHECKED', problem, 1);
  for (const problem of blocked) yield problemText('BLOCKED', problem, 1);
  for (const problem of broken) yield problemText('BROKEN', problem, Number.POSITIVE_INFINITY);
  const counts = Object.entries({ broken, blocked, unchecked }).map(
    ([kind, list]) => `${formatCount(list.length)} ${kind}`,
  );
  yield `${formatAmount(links, 'link')} on ${formatAmount(pages, 'page')}: ${counts.join(', ')}\n`;
}

function problemText(label: string, { url, reason, linkedFrom }: LinkProblem, shown: number): string {
  const rest = linkedFrom.length - shown;
  const lines = [
    `${label} ${url}`,
    `  ${reason}`,
    ...linkedFrom.slice(0, shown).map((page) => `  on ${page}`),
    ...(rest > 0 ? [`  and on ${formatAmount(rest, 'other page')}`] : []),
  ];
  return `${lines.map(printable).join('\n')}\n\n`;
}
