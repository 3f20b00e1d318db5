import type { CommitBatch } from '../../frontier/commit-batch.js';
import { releaseRedirects } from '../../frontier/state/redirects.js';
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
  try {
    // A crawl that can be resumed keeps its redirect chains open.
    for (let more = isComplete || (!canResume && failure === undefined); more; await outbox.drainTo(0)) {
      await commits.amend(async (tx) => {
        more = await releaseRedirects(tx);
        if (isComplete) tx.state.refresh = undefined;
      });
    }
    await outbox.drainTo(0);
  } finally {
    await outbox.close();
  }
  await commits.amend(() => {});
}
