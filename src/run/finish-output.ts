import type { Journal } from '../frontier/journal.js';
import { releaseRedirects } from '../ledger/redirects.js';
import type { Outbox } from '../output/outbox.js';
import type { Stopper } from './stopper.js';

/** Delivers a run's last records, closes its output, and commits how far the reader got. */
export async function finishOutput(
  outbox: Outbox,
  journal: Journal,
  { ending, failure }: Stopper,
  canResume: boolean,
): Promise<void> {
  const isComplete = failure === undefined && (ending === 'done' || ending === 'max-pages');
  try {
    // A crawl that can be resumed keeps its redirect chains open.
    for (let more = isComplete || (!canResume && failure === undefined); more; await outbox.drainTo(0)) {
      await journal.amend(async (ledger) => {
        more = await releaseRedirects(ledger);
        if (isComplete) ledger.state.refresh = undefined;
      });
    }
    await outbox.drainTo(0);
  } finally {
    await outbox.close();
  }
  await journal.amend(() => {});
}
