import type { CrawlRecord } from '../../operators/types/record.js';
import type { CrawledPage } from '../fetch/page.js';
import type { LeftHost, State } from '../frontier/state/schema.js';
import { fetchedAny, type Totals } from '../frontier/state/totals.js';
import type { Transaction } from '../frontier/state/transaction.js';
import type { Settings } from '../options/settings.js';
import { hostOf } from '../url/parts.js';
import { type Clues, hintsFor } from './hints.js';

/** Enough to tell what kind of site it is. */
const ROOTS_SAMPLED = 20;
const HOSTS_SAMPLED = 1000;

export interface Progress {
  /** Of the whole crawl. */
  totals: Totals;
  /** Of this run alone. */
  run: { visited: number; bytes: number; elapsedMs: number };
}

/** Why a run ended. `closed` means that its reader went away. */
export type Ending = 'done' | 'max-pages' | 'max-time' | 'signal' | 'closed';

export interface Summary extends Progress {
  ending: Ending;
  /** Some of the hosts whose URLs were left queued, because they refused or stayed silent. */
  unreachable: LeftHost[];
  /** Set where the crawl is over and no root could be fetched: what happened to the first. */
  rootProblem: string | undefined;
  /** Sentences about what may surprise in the result. */
  hints: string[];
}

/** Watches a run's commits, for the log, the progress and the summary. */
export class Monitor {
  readonly #settings: Settings;
  readonly #began = performance.now();
  readonly #clues: Clues = { rootHosts: new Set(), roots: 0, shells: 0, nofollow: 0, skippedHosts: new Map() };
  #visited = 0;
  #bytes = 0;
  #rootProblem: string | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  sawRoot(page: CrawledPage): void {
    const clues = this.#clues;
    if (clues.roots === ROOTS_SAMPLED) return;
    clues.roots++;
    clues.rootHosts.add(hostOf(page.url));
    if (page.isShell) clues.shells++;
    if (page.nofollow) clues.nofollow++;
  }

  committed({ saved, skipped }: Transaction): void {
    const { skippedHosts } = this.#clues;
    for (const record of saved) this.#noteRecord(record);
    for (const { url, entry } of skipped) {
      this.#settings.log.debug?.(`Skipped (${entry.reason}) ${url}`);
      if (entry.root)
        this.#rootProblem ??= `${url} is ${SKIPPED_ROOT[entry.reason ?? ''] ?? `skipped (${entry.reason})`}`;
      if (entry.reason !== 'scope') continue;
      const host = hostOf(url);
      const count = skippedHosts.get(host);
      if (count !== undefined || skippedHosts.size < HOSTS_SAMPLED) skippedHosts.set(host, (count ?? 0) + 1);
    }
  }

  progress({ totals }: State): Progress {
    return { totals, run: { visited: this.#visited, bytes: this.#bytes, elapsedMs: performance.now() - this.#began } };
  }

  summary(state: State, ending: Ending): Summary {
    const { totals, unreachable } = state;
    const isBarren = ending === 'done' && totals.queued === 0 && !fetchedAny(totals);
    const summary = {
      ...this.progress(state),
      ending,
      unreachable,
      rootProblem: isBarren ? (this.#rootProblem ?? 'every root redirects to nothing that can be fetched') : undefined,
    };
    return { ...summary, hints: hintsFor(summary, this.#settings, this.#clues) };
  }

  #noteRecord(record: CrawlRecord): void {
    const { warn, info, debug } = this.#settings.log;
    this.#visited++;
    if (record.outcome === 'ok') {
      if (record.charset !== undefined || this.#settings.saveType.length > 0) this.#bytes += record.bytes ?? 0;
      debug?.(`${record.status} ${record.url}`);
    } else if (record.outcome === 'redirect') debug?.(`${record.status} ${record.url} -> ${record.location}`);
    else {
      const problem = record.outcome === 'failed' ? record.error.message : `HTTP ${record.status}`;
      if (record.depth === 0) this.#rootProblem ??= `${record.url}: ${problem}`;
      (record.outcome === 'failed' ? warn : info)?.(`${record.url}: ${problem}`);
    }
  }
}

const SKIPPED_ROOT: Record<string, string> = {
  robots: 'disallowed by robots.txt',
  exclude: 'left out by --exclude',
};
