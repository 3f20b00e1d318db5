import { type CrawlOptions, formatAmount, type Progress, printable, RxcrawlError, type Summary } from '../index.js';
import { Display } from './display.js';
import { createLog, type LogFlags } from './logger.js';
import { summaryLines } from './summary.js';

export const EXIT = { done: 0, fatal: 1, usage: 2, brokenLinks: 3, incomplete: 4, SIGINT: 130, SIGTERM: 143 } as const;

export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];

/** The options by which the command watches and stops a crawl. */
type Supervision = Pick<CrawlOptions, 'signal' | 'log' | 'onProgress' | 'onSummary'>;

/** Runs a crawl with progress, a log, signals and a summary, and gives its exit status. `own` are the user's hooks. */
export async function supervise(
  flags: LogFlags,
  printsRecords: boolean,
  work: (supervision: Supervision) => Promise<unknown>,
  own: Supervision = {},
): Promise<ExitStatus> {
  const display = flags.quiet ? undefined : new Display(printsRecords);
  const log = createLog(flags, (line) => display?.print(line), own.log ?? {});
  const stop = new AbortController();
  let interrupted: ExitStatus | undefined;
  let summary: Summary | undefined;

  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.on(name, () => {
      // Commits are atomic, so a second signal may exit at once.
      if (interrupted !== undefined) process.exit(EXIT[name]);
      interrupted = EXIT[name];
      stop.abort();
    });
  }
  try {
    const onSummary = (result: Summary): void => {
      summary = result;
      own.onSummary?.(result);
    };
    const onProgress = (progress: Progress): void => {
      display?.progress(progress);
      own.onProgress?.(progress);
    };
    const signal = own.signal ? AbortSignal.any([stop.signal, own.signal]) : stop.signal;
    await work({ signal, log, onProgress, onSummary });
  } catch (error) {
    if (flags.logFile !== undefined && error instanceof RxcrawlError) log.error?.(error.message);
    throw error;
  } finally {
    display?.close();
  }
  if (summary === undefined || summary.ending === 'closed') return interrupted ?? EXIT.done;
  for (const line of summaryLines(summary)) display?.print(line);
  const { partial } = summary;
  if (partial) say(`${partial.kept} was left as it was. This run's partial result is in ${partial.file}.`);
  return interrupted ?? verdict(summary);
}

/** Says something even under --quiet, since it explains the exit status. */
function say(sentence: string): void {
  process.stderr.write(`rxcrawl: ${printable(sentence)}\n`);
}

function verdict({ rootProblem, stageProblem, outage, unreachable, partial, totals }: Summary): ExitStatus {
  const { headers: lostHeaders = 0 }: Record<string, number | undefined> = totals.skipped;
  if (lostHeaders > 0) {
    say(
      `Left out ${formatAmount(lostHeaders, 'request')} with secret headers from another run, which a store does not keep.`,
    );
    say('Give those roots again, or use --refresh so that stages enqueue them again.');
  }
  for (const { host, reason } of unreachable) say(`The URLs of ${host} were left queued: ${reason}`);
  if (outage !== undefined) {
    say(`A site seems to be in trouble, so some of its saved pages were left as they were: ${outage}`);
    say('If the site has really changed so, run it again with --force (on a saved crawl, --refresh --force).');
    return rootProblem === undefined ? EXIT.incomplete : EXIT.fatal;
  }
  if (rootProblem !== undefined) throw new RxcrawlError(`No root could be fetched: ${rootProblem}`);
  if (stageProblem !== undefined) throw new RxcrawlError(`Every page failed in a stage, first ${stageProblem}`);
  return unreachable.length > 0 || lostHeaders > 0 || partial !== undefined ? EXIT.incomplete : EXIT.done;
}
