// Patterns that pass over runs of ordinary markup in native code. They take only tidy tags, whose reading is beyond
// doubt, and stop before any other, which is left to the tokenizer.
//
// They are linear because each character can match in one way only, and a failed try reads no further than the tag
// that the tokenizer then consumes. Repeats are bounded because each one takes room on V8's backtracking stack.
import { CONTEXT_ELEMENTS } from './elements.js';

const SPACE = '[\\t\\n\\r ]';
const VALUE = `(?:"[^"]*"|'[^']*'|[^\\t\\n\\f\\r "'>][^\\t\\n\\f\\r >]*)`;
const ATTRIBUTE = `[\\w:-]+(?:=${VALUE})?`;
const REST_OF_TAG = `(?:>|(?:${SPACE}+${ATTRIBUTE}){0,32}${SPACE}*/?>)`;

/** An anchor whose `href`, which is captured, needs no decoding. */
export const PLAIN_ANCHOR: string = `<a(?:${SPACE}+(?!href)${ATTRIBUTE}){0,8}${SPACE}+href="([ !#-%'-~]*)"${REST_OF_TAG}`;

/** A sticky pattern that skips up to the next start tag of one of `names`, and then takes `wanted` if it is there. */
export function skipper(names: readonly string[], wanted = ''): RegExp {
  const stop = `(?:${[...names, ...CONTEXT_ELEMENTS].join('|')})[\\t\\n\\r />]`;
  const tag = `<(?:/[a-z][a-z0-9-]*>|(?!${stop})[a-z][a-z0-9-]*${REST_OF_TAG})`;
  return new RegExp(`[^<]*(?:${tag}[^<]*){0,512}(?:${wanted})?`, 'iy');
}
