import { UsageError } from '../errors.js';
import type { State } from '../frontier/state/schema.js';
import { startRun } from '../frontier/state/start-run.js';
import type { Settings } from '../options/settings.js';

/** Checks a run's options against the saved crawl's, and notes what the run must look at again. */
export function begin(state: State, settings: Settings, hasPeers: boolean): void {
  const fixed = fixedOptions(settings);
  const limits = sharedLimits(settings);
  const changed = state.run > 0 ? difference(state.fixed, fixed) : undefined;
  if (changed !== undefined) {
    throw new UsageError(
      `The saved crawl was made with ${changed}. Give the same, or start a new crawl with another --db.`,
    );
  }
  if (hasPeers && state.run > 0) {
    const conflict = difference(state.limits, limits);
    if (conflict !== undefined) throw new UsageError(`The workers on this crawl are running with ${conflict}.`);
    return;
  }

  startRun(state, settings);
  Object.assign(state, { fixed, limits });
}

function fixedOptions(settings: Settings): Record<string, unknown> {
  const { keywords } = settings;
  const sorted = (values: (string | RegExp)[]): string[] | null => (values.length ? values.map(String).sort() : null);
  const withKeywords = <T>(value: T): T | null => (keywords.length > 0 ? value : null);
  return {
    '--scope': settings.scope,
    '--include': sorted(settings.include),
    '--exclude': sorted(settings.exclude),
    '--follow': settings.follow ?? null,
    '--keyword': sorted(keywords.filter((keyword) => typeof keyword === 'string')),
    '--keyword-regex': sorted(keywords.filter((keyword) => typeof keyword !== 'string')),
    '--keyword-in': withKeywords(settings.keywordIn),
    '--content': withKeywords(settings.content ?? null),
    '--render': settings.render || null,
  };
}

function sharedLimits(settings: Settings): Record<string, unknown> {
  const limit = (value: number): number | null => (Number.isFinite(value) ? value : null);
  return {
    '--depth': limit(settings.depth),
    '--max-pages': limit(settings.maxPages),
    '--max-pages-per-host': limit(settings.maxPagesPerHost),
    '--per-host': settings.perHost,
    '--delay': settings.delayMs > 0 ? `${settings.delayMs}ms` : null,
    '--no-robots': !settings.robots || null,
    '--sitemap': settings.sitemap || null,
    '--save-type': settings.saveType.length > 0 ? settings.saveType.toSorted() : null,
  };
}

/** The first flag that differs, as the saved crawl had it. */
function difference(saved: Record<string, unknown>, given: Record<string, unknown>): string | undefined {
  const flag = Object.keys(given).find((name) => JSON.stringify(saved[name] ?? null) !== JSON.stringify(given[name]));
  if (flag === undefined) return undefined;
  const value = saved[flag] ?? null;
  if (value === null) return `no ${flag}`;
  return value === true
    ? flag
    : [value]
        .flat()
        .map((each) => `${flag} ${each}`)
        .join(' ');
}
