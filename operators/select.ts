import { tap } from 'rxjs';
import type { Stage } from './types/page.js';

export interface SelectRule {
  name: string;
  /** Whether to take every match, and not only the first. */
  all: boolean;
  selector: string;
  /** Undefined for an element's text. */
  attribute: string | undefined;
}

// An "@" inside a selector is either escaped or followed by a closing bracket or quote, which no attribute name holds.
const ATTRIBUTE_SUFFIX = /(?<!\\)@([^\s@"'()[\]]*)$/;

/** Reads `NAME=CSS`, `NAME=CSS@ATTR`, and the same with `NAME[]`. */
export function parseRule(rule: string): SelectRule {
  const refuse = (reason: string): never => {
    throw new Error(`The select rule "${rule}" ${reason}: write NAME=CSS or NAME=CSS@ATTR.`);
  };
  const equals = rule.indexOf('=');
  const label = rule.slice(0, Math.max(equals, 0)).trim();
  const all = label.endsWith('[]');
  const name = (all ? label.slice(0, -2) : label).trimEnd();
  // In `a[rel=next]` the equals sign is the selector's own.
  if (name === '' || /[[\]]/.test(name)) refuse('has no name');

  const query = rule.slice(equals + 1).trim();
  const suffix = ATTRIBUTE_SUFFIX.exec(query);
  const selector = query.slice(0, suffix?.index).trimEnd();
  const attribute = suffix?.[1];
  if (selector === '') refuse('has no selector');
  if (attribute === '') refuse('has no attribute after its "@"');
  return { name, all, selector, attribute };
}

/** Puts each rule's value in `page.data`: the first match or null, or with `NAME[]` every match. */
export function select(rules: string | readonly string[]): Stage {
  const parsed = (typeof rules === 'string' ? [rules] : rules).map(parseRule);
  return tap((page) => {
    for (const { name, all, selector, attribute } of parsed) {
      const values = page.select(selector, attribute);
      const value = all ? values : (values[0] ?? null);
      // Plain assignment to `__proto__` would set no property.
      Object.defineProperty(page.data, name, { value, enumerable: true, writable: true, configurable: true });
    }
  });
}
