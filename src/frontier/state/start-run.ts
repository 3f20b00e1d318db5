import type { Settings } from '../../options/settings.js';
import { startRescan } from './maintenance.js';
import type { State } from './schema.js';
import { fetchedAny } from './totals.js';

/** Notes what a run that has no peers must look at again. */
export function startRun(state: State, settings: Settings): void {
  const { totals } = state;
  // A crawl that got nothing at all, perhaps with the network down, is simply tried again.
  const wasBarren = state.run > 0 && totals.queued === 0 && !fetchedAny(totals);
  const refreshes = startRefresh(state, settings.refreshDepth);
  const failed = settings.retryFailed || wasBarren;
  const robots = totals.skipped.robots !== undefined && (refreshes || wasBarren || !settings.robots);
  const isDeeper = totals.skipped.depth !== undefined && state.limits['--depth'] !== settings.depth;
  if (state.run > 0 && (refreshes || failed || robots || isDeeper)) startRescan(state, { failed, robots });
  Object.assign(state, { run: state.run + 1, leftHosts: 0, unreachable: [] });
}

/** A refresh that was interrupted goes on, and is not begun again. */
function startRefresh(state: State, within: number | undefined): boolean {
  if (within === undefined) return false;
  const depth = Number.isFinite(within) ? within : null;
  if (state.refresh?.depth === depth) return false;
  if (state.refresh === undefined) state.round++;
  state.refresh = { depth, afterId: state.refresh?.afterId ?? state.lastId };
  return true;
}
