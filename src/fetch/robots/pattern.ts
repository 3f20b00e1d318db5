import { normalizeEscapes, unescapeQuery } from './escapes.js';
import { linearIndexOf } from './search.js';

/** A rule's path, cut at its wildcards. */
export interface Pattern {
  readonly prefix: string;
  /** What must follow the prefix, in this order. */
  readonly infixes: readonly string[];
  /** What must end the target, if the rule ends in `$`. */
  readonly suffix: string | undefined;
  readonly hasWildcard: boolean;
  /** Whether the rule spells out a query, and so is compared with the target after `unescapeQuery`. */
  readonly hasQuery: boolean;
  /** In octets, however the rule was escaped. The longest match decides. */
  readonly length: number;
}

export function compilePattern(path: string): Pattern {
  const anchored = path.endsWith('$');
  // Cut before normalizing, so that %2A is a plain asterisk.
  const [prefix = '', ...rest] = unescapeQuery(anchored ? path.slice(0, -1) : path)
    .split('*')
    .map(normalizeEscapes);
  const length = rest.reduce((sum, literal) => sum + 1 + literal.length, prefix.length + Number(anchored));
  const hasWildcard = rest.length > 0;
  const suffix = anchored ? (rest.pop() ?? '') : undefined;
  const infixes = rest.filter((literal) => literal !== '');
  return { prefix, infixes, suffix, hasWildcard, hasQuery: path.includes('?'), length };
}

/** Takes the earliest place for each infix. That leaves the most room for the next, so nothing is ever retried. */
export function matchesPattern(pattern: Pattern, target: string): boolean {
  if (!target.startsWith(pattern.prefix)) return false;
  let at = pattern.prefix.length;
  for (const infix of pattern.infixes) {
    const found = linearIndexOf(target, infix, at);
    if (found === -1) return false;
    at = found + infix.length;
  }
  const { suffix } = pattern;
  if (suffix === undefined) return true;
  return pattern.hasWildcard ? target.length - suffix.length >= at && target.endsWith(suffix) : target.length === at;
}
