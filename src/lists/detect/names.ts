import type { Slot } from './slots.js';
import { isStyling } from './steps.js';

/** A rule before it has its final name. `source` is all that follows the `=`. */
export interface Column {
  name: string;
  source: string;
}

const MAX_LENGTH = 40;
const FILLER =
  /^(?:js|[a-z]|gs|ui|el|search|results?|items?|products?|card|entry|post|list|listing|views|field|wrap|wrapper|container|inner|box|row|cell|link)$/;
const BY_TAG: Record<string, string> = { p: 'description', time: 'time', cite: 'source', address: 'address' };

/** The words of `text` in lower case, joined by `_`. Empty where it has none. */
export function nameFrom(text: string): string {
  const words = text.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
  return [...words.join('_')]
    .slice(0, MAX_LENGTH)
    .join('')
    .replace(/_$/, '')
    .replace(/^(?=\p{N})/u, '_');
}

/** A name from the markup of the slot, or of the nearest slot around it that has a telling class. */
export function nameOf(slot: Slot): string {
  for (const { first, className } of slot.path().slice(0, 3)) {
    const label = first.attribute('itemprop') ?? (className === undefined || isStyling(className) ? '' : className);
    const words = (label.split('__').at(-1) ?? '').split(/[-_]+|(?<=[a-z])(?=[A-Z])/);
    const name = nameFrom(words.filter((word) => !FILLER.test(word.toLowerCase())).join(' '));
    if (name !== '' && first !== slot.path().at(-1)?.first) return name;
  }
  return Object.hasOwn(BY_TAG, slot.tag) ? (BY_TAG[slot.tag] as string) : 'text';
}

/** The columns as rules. A name that is taken gets a number, as does `url`, which exports give to the page's address. */
export function rulesOf(columns: Column[]): string[] {
  const taken = new Set(['url']);
  return columns.map(({ name, source }) => {
    let free = name;
    for (let number = 2; taken.has(free); number++) free = `${name}_${number}`;
    taken.add(free);
    return `${free}=${source}`;
  });
}
