import type { CommitBatch } from '../../frontier/commit-batch.js';
import { finishRun } from '../../frontier/state/runs.js';
import type { State } from '../../frontier/state/schema.js';
import { fetchedAny } from '../../frontier/state/totals.js';
import { type ExportProgress, exportCrawl } from '../../saved/export/export.js';
import { SavedCrawl } from '../../saved/saved-crawl.js';
import type { Store } from '../../store/store.js';
import type { Monitor } from '../monitor.js';
import type { Plan } from '../plan.js';
import type { Stopper } from '../stopper.js';
import type { Outbox } from './outbox.js';

/** Delivers a run's last records, closes its output, and commits how far the reader got. */
export async function finishOutput(
  outbox: Outbox,
  commits: CommitBatch,
  { ending, failure }: Stopper,
  canResume: boolean,
): Promise<void> {
  const isComplete = failure === undefined && (ending === 'done' || ending === 'max-pages');
  // The next run finishes what an interrupted one left.
  const isInterrupted = canResume && (ending === 'signal' || ending === 'closed');
  try {
    for (let more = failure === undefined && !isInterrupted; more; await outbox.shrinkTo(0)) {
      await commits.amend(async (tx) => {
        more = await finishRun(tx, isComplete);
      });
    }
    await outbox.end();
  } finally {
    await outbox.close();
  }
  await commits.amend(() => {});
}

/** Writes the output of a format that needs the whole crawl, however the run ended. */
export async function exportAtEnd(
  { finalExport }: Plan,
  store: Store,
  { totals }: State,
  { failure }: Stopper,
  monitor: Monitor,
): Promise<void> {
  // A crawl that got nothing, or that failed and can be resumed, leaves the last output as it is.
  if (finalExport === undefined || !fetchedAny(totals) || (failure !== undefined && store.durable)) return;
  const onProgress = (progress: ExportProgress): void => {
    monitor.exported = progress;
  };
  const { notes, warnings } = await exportCrawl(new SavedCrawl(store), { ...finalExport, onProgress });
  monitor.notes.push(...notes, ...warnings);
}
