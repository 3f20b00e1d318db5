// What follows a run's last record: the export of a format that needs the whole crawl, and the fate of a partial file.
import fs from 'node:fs';
import type { CommitBatch } from '../../frontier/commit/batch.js';
import type { Transaction } from '../../frontier/commit/transaction.js';
import type { Summary } from '../../options/summary.js';
import { fetchedAny } from '../../rows/totals.js';
import { type ExportOptions, type ExportProgress, exportCrawl } from '../../saved/export/export.js';
import { shareOf } from '../../saved/export/result-size.js';
import { SavedCrawl } from '../../saved/saved-crawl.js';
import type { Store } from '../../store/store.js';
import type { Monitor } from '../monitor.js';
import type { Plan } from '../plan.js';
import type { Stopper } from '../stopper.js';
import type { Outbox } from './outbox.js';
import { createPartial, holdsResult, promotePartial, removePartial } from './partial-file.js';
import { isFailedRoot, isWhole, lostPages } from './wholeness.js';

interface Parts {
  plan: Plan;
  store: Store;
  outbox: Outbox;
  stopper: Stopper;
  monitor: Monitor;
}

export class FinalOutput {
  /** Set where an earlier file was left as it was. */
  partial: Summary['partial'];
  /** Whether the output has all that earlier runs saved. */
  isCaughtUp = false;
  readonly #parts: Parts;
  #hasFailedRoot = false;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  committed({ saved }: Transaction): void {
    this.#hasFailedRoot ||= saved.some(isFailedRoot);
  }

  /** Call it however the run ended, once the outbox is closed. `partial` is the partial file that JSONL went to. */
  async write(commits: CommitBatch, partial: string | undefined): Promise<void> {
    const { plan, outbox } = this.#parts;
    const { output } = plan.settings;
    if (plan.finalExport !== undefined) return this.#exportAtEnd(plan.finalExport, commits);
    if (typeof output !== 'string') return;
    this.isCaughtUp &&= outbox.hasWrittenAll;
    if (!this.#settle(output, partial, commits) || partial === undefined) return;
    outbox.noteRename(output);
    await commits.amend(() => {});
  }

  async #exportAtEnd(options: ExportOptions, commits: CommitBatch): Promise<void> {
    const { store, stopper } = this.#parts;
    const { output } = options;
    // A run that failed and can be resumed leaves the last output as it is.
    if (stopper.failure !== undefined && store.durable) return;
    const hasPages = fetchedAny(commits.state.totals);
    if (typeof output !== 'string') return hasPages ? this.#export(options) : undefined;

    // A saved crawl loses no page, so its result is never worse than a file that it wrote before.
    const key = `export ${encodeURIComponent(store.cluster?.member ?? '')}`;
    const keepsEarlier = holdsResult(output) && (await store.get('meta', [key]))[0] !== stampOf(output);
    if (!keepsEarlier && !hasPages) return;
    const partial = keepsEarlier ? createPartial(output) : undefined;
    try {
      await this.#export({ ...options, output: partial ?? output });
    } catch (error) {
      if (partial !== undefined) fs.rmSync(partial, { force: true });
      throw error;
    }
    if (!this.#settle(output, partial, commits) || !store.durable || !holdsResult(output)) return;
    await commits.amend(({ update }) => void update.writes.push({ table: 'meta', key, value: stampOf(output) }));
  }

  async #export(options: ExportOptions): Promise<void> {
    const { store, monitor } = this.#parts;
    const onProgress = (progress: ExportProgress): void => {
      monitor.exported = progress;
    };
    const { notes, warnings, outage } = await exportCrawl(new SavedCrawl(store), { ...options, onProgress });
    monitor.notes.push(...notes, ...warnings);
    monitor.outage = outage;
  }

  /** Gives a partial file the output's name if the run was whole. Returns whether the result now has that name. */
  #settle(file: string, partial: string | undefined, { state }: CommitBatch): boolean {
    const { plan, stopper, monitor } = this.#parts;
    const { ending, failure } = stopper;
    const summary = failure === undefined && ending !== undefined ? monitor.summary(state, ending) : undefined;
    const wasWhole = summary !== undefined && this.isCaughtUp && isWhole(summary);
    if (partial === undefined) {
      if (wasWhole) removePartial(file);
      return true;
    }
    const share = holdsResult(file) ? shareOf(partial, file) : undefined;
    const { force } = plan.settings;
    if (share === undefined || (wasWhole && (force || !lostPages(summary, this.#hasFailedRoot, share)))) {
      promotePartial(file, partial);
      return true;
    }
    this.partial = { kept: file, file: partial };
    // A run that fails has no summary.
    if (failure !== undefined) {
      plan.settings.log.warn?.(`${file} was left as it was. This run's partial result is in ${partial}.`);
    }
    return false;
  }
}

/** Tells one state of a file from another. */
function stampOf(file: string): string {
  const { size, mtimeMs } = fs.statSync(file);
  return JSON.stringify([size, mtimeMs]);
}
