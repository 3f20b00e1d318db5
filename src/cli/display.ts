import { formatBytes, formatCount, formatDuration, type Progress } from '../index.js';

const LINE_EVERY_MS = 10_000;
/** The rates shown are over this much of the recent past. */
const RATE_WINDOW_MS = 3000;

type Live = ReturnType<typeof import('log-update').createLogUpdate>;

/** Standard error during a crawl: a live line on a terminal, and otherwise a line now and then. */
export class Display {
  readonly #live: Live | undefined;
  readonly #recent: Progress['run'][] = [];
  #line = '';
  #nextLineAt = LINE_EVERY_MS;

  private constructor(live: Live | undefined) {
    this.#live = live;
  }

  /** Where records are printed on the same terminal, they are the progress, and a live line would tear them. */
  static async open(printsRecords: boolean): Promise<Display> {
    const isLive = process.stderr.isTTY && process.env.TERM !== 'dumb' && !(printsRecords && process.stdout.isTTY);
    if (!isLive) return new Display(undefined);
    return new Display((await import('log-update')).createLogUpdate(process.stderr, { showCursor: true }));
  }

  readonly print = (line: string): void => {
    this.#live?.clear();
    process.stderr.write(`${line}\n`);
    if (this.#line !== '') this.#live?.(this.#line);
  };

  readonly progress = (progress: Progress): void => {
    const { elapsedMs } = progress.run;
    const line = this.#describe(progress);
    if (this.#live !== undefined) {
      this.#line = line;
      this.#live(line);
    } else if (elapsedMs >= this.#nextLineAt) {
      this.#nextLineAt = elapsedMs + LINE_EVERY_MS;
      this.print(line);
    }
  };

  close(): void {
    this.#line = '';
    this.#live?.clear();
  }

  #describe({ totals, run }: Progress): string {
    const recent = this.#recent;
    recent.push(run);
    while (run.elapsedMs - (recent[1]?.elapsedMs ?? run.elapsedMs) > RATE_WINDOW_MS) recent.shift();
    const [before = run] = recent;
    const seconds = (run.elapsedMs - before.elapsedMs) / 1000 || 1;
    return [
      `${formatCount(totals.visited)} done`,
      `${formatCount(totals.queued)} queued`,
      `${formatCount(totals.failed + totals.httpErrors)} failed`,
      `depth ${totals.depth}`,
      `${formatRate((run.visited - before.visited) / seconds)} pages/s`,
      `${formatBytes((run.bytes - before.bytes) / seconds)}/s`,
      formatDuration(run.elapsedMs),
    ].join(', ');
  }
}

export function formatRate(rate: number): string {
  return rate < 10 ? rate.toFixed(1) : formatCount(rate);
}
