// What a store remembers of a run's options, by the rule in each option's row.

import path from 'node:path';
import { UsageError } from '../errors.js';
import { isSet, NAMES, type Values } from '../options/options.js';
import { labelOf, type OptionName, ROWS } from '../options/table.js';
import type { StoreReader, Update } from '../store/store.js';
import type { State } from './schema.js';

type Options = Partial<Record<OptionName, unknown>>;

/** The last run's options, as JSON under the key `options` of the table `meta`. */
export interface SavedOptions {
  /** Those that were set, with patterns as `/source/flags`. */
  options: Options;
  /** What to call each secret, piece of code and permission that the run had. */
  withheld: string[];
  /** Taken from a store of format 1. */
  isOld?: true;
  /** Some saved records may have been made with other selectors than these. */
  needsReselect?: true | undefined;
}

/** Undefined for a crawl that has had no run. */
export async function readSavedOptions(store: StoreReader, state: State): Promise<SavedOptions | undefined> {
  const [json] = await store.get('meta', ['options']);
  if (json !== undefined) return JSON.parse(json);
  if (state.run === 0) return undefined;
  // Format 1 has some of the options in its state, by flag.
  const byFlag = { ...state.fixed, ...state.limits };
  const options: Options = Object.fromEntries(NAMES.map((name) => [name, byFlag[labelOf(name)] ?? undefined]));
  options.robots &&= false;
  options.delayMs &&= Number.parseFloat(String(options.delayMs));
  return { options, withheld: [], isOld: true };
}

export function writeSavedOptions({ writes }: Update, saved: SavedOptions): void {
  writes.push({ table: 'meta', key: 'options', value: JSON.stringify(saved) });
}

export function toSavedOptions(values: Values, hasRootPassword: boolean): SavedOptions {
  const set = NAMES.filter((name) => ROWS[name].saved !== undefined && isSet(values, name));
  const withheld = set
    .filter((name) => ROWS[name].saved === 'withheld')
    .flatMap((name) =>
      name === 'header' ? Object.keys(values.header).map((key) => `--header ${key}`) : labelOf(name),
    );
  const options: Options = Object.fromEntries(
    set
      .filter((name) => ROWS[name].saved !== 'withheld')
      .map((name) => [name, ROWS[name].type === 'patterns' ? (values[name] as RegExp[]).map(String) : values[name]]),
  );
  options.output = typeof values.output === 'string' ? path.resolve(values.output) : undefined;
  return { options, withheld: hasRootPassword ? [...withheld, 'a password in a root'] : withheld };
}

/** The saved options that stand in for those that a run does not give. */
export function inheritedOptions(saved: SavedOptions, given: Options, hasRoots: boolean, isShared: boolean): Options {
  // A format belongs to its output, and each worker on a shared crawl has an output of its own.
  const hasOwnOutput = isShared || (given.output ?? given.format ?? undefined) !== undefined;
  const inherits = (name: OptionName): boolean => {
    if (saved.options[name] === undefined || (given[name] ?? undefined) !== undefined) return false;
    if (hasOwnOutput && (name === 'output' || name === 'format')) return false;
    return ROWS[name].saved === 'carried' || (ROWS[name].saved === 'resumed' && !hasRoots);
  };
  return Object.fromEntries(
    NAMES.filter(inherits).map((name) => {
      const value = saved.options[name];
      return [name, ROWS[name].type === 'patterns' ? (value as string[]).map(toPattern) : value];
    }),
  );
}

/** Refuses a change that would leave the crawl a mixture, or that the workers already on it do not share. */
export function checkAgainstSaved(saved: SavedOptions, now: SavedOptions, hasPeers: boolean): void {
  const hasKeywords = (saved.options.keyword ?? saved.options.keywordRegex) !== undefined;
  // These two decide which pages are kept only where there are keywords.
  const isFixed = (name: OptionName): boolean =>
    name === 'content' || name === 'keywordIn' ? hasKeywords : ROWS[name].fixed === true;
  const changed = NAMES.filter((name) => asFlags(name, saved.options[name]) !== asFlags(name, now.options[name]));
  const fixed = changed.find(isFixed);
  if (fixed !== undefined) {
    const was = asFlags(fixed, saved.options[fixed]);
    throw new UsageError(
      `The saved crawl was made with ${was}. Give the same, or start a new crawl with another --db.`,
    );
  }
  const shared = changed.find((name) => hasPeers && ROWS[name].shared);
  if (shared !== undefined) {
    throw new UsageError(`The workers on this crawl are running with ${asFlags(shared, saved.options[shared])}.`);
  }
}

/** Whether saved records may lack what this run's selectors would take. The order of the rules does not count. */
export function hasNewSelectors(saved: SavedOptions, now: SavedOptions): boolean {
  const differs = (name: OptionName): boolean =>
    asFlags(name, saved.options[name]) !== asFlags(name, now.options[name]);
  return saved.needsReselect === true || differs('select') || differs('each');
}

/** Whether this run asks for fields that the last run's output lacks, or takes them from another part of the page. */
export function hasNewFields({ options, isOld }: SavedOptions, now: SavedOptions): boolean {
  const [had = [], wanted = []] = [options.fields, now.options.fields] as (string[] | undefined)[];
  const hasMoved = (field: string): boolean =>
    (field === 'text' || field === 'markdown') && options.content !== now.options.content;
  // Format 1 did not store its fields, and only a visit can make a diff.
  return !isOld && wanted.some((field) => field !== 'diff' && (!had.includes(field) || hasMoved(field)));
}

export function lackingWarning(saved: SavedOptions, now: SavedOptions): string | undefined {
  const lacking = saved.withheld.filter((name) => !now.withheld.includes(name));
  if (lacking.length === 0) return undefined;
  return `The last run had ${lacking.join(', ')}, which this one lacks. A store keeps no secret, code or permission.`;
}

/** A run that gives a URL starts from the defaults, and so may drop a restraint unawares. */
export function droppedWarning(saved: SavedOptions, given: Options, inherited: Options): string | undefined {
  const names = (['exclude', 'delayMs'] as const).filter(
    (name) => saved.options[name] && (given[name] ?? inherited[name]) == null,
  );
  if (names.length === 0) return undefined;
  const flags = names.map((name) => asFlags(name, saved.options[name])).join(' ');
  return `The last run had ${flags}, which this one drops. Only a run with no URL takes that from the store.`;
}

/** A saved option as one would type it, the same for a list in any order. */
export function asFlags(name: OptionName, saved: unknown): string {
  const { type, default: fallback } = ROWS[name];
  const label = labelOf(name);
  if (type === 'switch') return saved === undefined ? `no ${label}` : label;
  const value = saved ?? (type === 'duration' ? undefined : fallback);
  if (value === undefined) return `no ${label}`;
  const items = [value].flat().map((item) => `${label} ${item}${type === 'duration' ? 'ms' : ''}`);
  return items.sort().join(' ');
}

function toPattern(text: string): RegExp {
  const end = text.lastIndexOf('/');
  return new RegExp(text.slice(1, end), text.slice(end + 1));
}
