// What the start and the end of a run change in the stored state.
import type { Settings } from '../../options/settings.js';
import type { RescanGoals, State } from '../../rows/schema.js';
import { fetchedAny } from '../../rows/totals.js';
import { correctDuplicates } from './bodies.js';
import { startRescan } from './maintenance.js';
import { reviewHeld } from './outage.js';
import { releaseRedirects } from './redirects.js';
import type { Transaction } from './transaction.js';

/** Notes what a run must look at again. Only for a run that has no peers, and in its first update. */
export function startRun({ state, settings, store, filter }: Transaction): void {
  const { totals } = state;
  const now = queuedUnder(settings);
  // Format 1 knew only its kind of scope, so everything else counts as changed.
  const before: Partial<typeof now> = state.queuedUnder ?? { scope: String(state.fixed['--scope']) };
  // A crawl that got nothing at all, perhaps with the network down, is simply tried again.
  const gotNothing = totals.queued === 0 && !fetchedAny(totals);
  const refreshes = startRefresh(state, settings.refreshDepth);
  const goals: RescanGoals = {
    failed: settings.retryFailed || gotNothing,
    robots: totals.skipped.robots !== undefined && (refreshes || gotNothing || !settings.robots),
    files: before.types !== now.types && totals.other.count > 0,
    assets: settings.assets && before.assets !== now.assets,
    roots: before.scope !== now.scope,
  };
  const hasNewFilters = before.filters !== now.filters && Object.keys(totals.skipped).length > 0;
  const lostAfter = store.damage?.lostPagesAfter;
  if (state.run > 0 && (refreshes || hasNewFilters || lostAfter !== undefined || Object.values(goals).includes(true))) {
    if (goals.roots) filter.scope.restart(state);
    startRescan(state, { ...goals, lostAfter });
  }
  // Format 1 skipped logout links only where it was logged in.
  if ('logout' in totals.skipped) state.hadCredentials = true;
  const { ignoreParam } = settings;
  Object.assign(state, { queuedUnder: now, ignoreParam, run: state.run + 1, leftHosts: 0, unreachable: [] });
  state.outage = undefined;
}

/**
 * Does a bounded piece of the work that waits for a run's end, and tells whether there is more. Unless `isComplete`,
 * a later run will go on, and redirect chains stay open for it.
 */
export async function finishRun(tx: Transaction, isComplete: boolean): Promise<boolean> {
  if ((isComplete || !tx.store.durable) && (await releaseRedirects(tx))) return true;
  if ((await reviewHeld(tx, isComplete)) || (await correctDuplicates(tx))) return true;
  if (isComplete) tx.state.refresh = undefined;
  return false;
}

function queuedUnder(settings: Settings): NonNullable<State['queuedUnder']> {
  const { scope, include, exclude, depth, allowActions, allowTraps, saveType, accept, assets } = settings;
  return {
    scope,
    filters: JSON.stringify([include.map(String), exclude.map(String), depth, allowActions, allowTraps]),
    types: JSON.stringify([saveType, accept, assets]),
    assets: String(assets),
  };
}

/** A refresh that was interrupted goes on, and is not begun again. */
function startRefresh(state: State, within: number | undefined): boolean {
  if (within === undefined) return false;
  const depth = Number.isFinite(within) ? within : null;
  if (state.refresh?.depth === depth) return false;
  if (state.refresh === undefined) {
    state.round++;
    state.refreshAfterId = state.lastId;
    state.changes = { new: 0, changed: 0, gone: 0 };
    state.rootFetched = false;
  }
  state.refresh = { depth, afterId: state.refresh?.afterId ?? state.lastId };
  return true;
}
