// Patterns that pass over runs of ordinary markup in native code. They take only tidy tags, whose reading is beyond
// doubt, and stop before any other, which is left to the tokenizer.
//
// They are linear because a tag has a fixed few ways to match, and a failed try reads no further than the tag that
// the tokenizer then consumes. Repeats are bounded because each one takes room on V8's backtracking stack.
import { CONTEXT_ELEMENTS } from './elements.js';

const SPACE = '[\\t\\n\\r ]';
const NAME = '[a-z][a-z0-9-]*';
const VALUE = `(?:"[^"]*"|'[^']*'|[^\\t\\n\\f\\r "'>][^\\t\\n\\f\\r >]*)`;
const ATTRIBUTE = `[\\w:-]+(?:=${VALUE})?`;
// The last choice covers the others, which are the usual cases and are quicker to match.
const REST_OF_TAG = `(?:>| class="[^"]*">|(?: [a-z-]+="[^"]*"){1,32}>|(?:${SPACE}+${ATTRIBUTE}){0,32}${SPACE}*/?>)`;

const NEEDED_TAG = `(?:${['a', 'area', 'base', 'frame', 'meta', ...CONTEXT_ELEMENTS].join('|')})[\\t\\n\\r />]`;
// Tried first, which spares most tags the comparison with each needed one.
const COMMON_TAG = 'div|span|code|li|t[dr]|d[dt]|p';
const IDLE_META = 'meta name="(?:author|description|generator|keywords|viewport)" content="[^"]*" ?/?>';
const PLAIN_COMMENT = '!--[^->]*(?:-[^->]+){0,16}-->';
const PLAIN_SCRIPT = 'script(?: [a-z-]+(?:="[^"]*")?){0,8}>[^<]*</script>';
const IDLE_TAG = `<(?:/${NAME}>|(?:${COMMON_TAG})${REST_OF_TAG}|(?!${NEEDED_TAG})${NAME}${REST_OF_TAG}|${IDLE_META}|${PLAIN_COMMENT}|${PLAIN_SCRIPT})`;

function skipperTo(href: string): RegExp {
  const anchor = `<a(?:${SPACE}+(?!href)${ATTRIBUTE}){0,8}?${SPACE}+href="${href}"${REST_OF_TAG}`;
  return new RegExp(`[^<]*(?:${IDLE_TAG}[^<]*){0,512}(?:${anchor})?`, 'iy');
}

/** Always matches. Where what it stopped at is an anchor whose `href` needs no decoding, it captures that too. */
export const SKIP_TO_REFERENCE: RegExp = skipperTo(`([!#-%'-~]*)`);

/** The same, but the capture leaves out any fragment. */
export const SKIP_TO_TARGET: RegExp = skipperTo(`([!$%'-~]*)(?:#[^"]*)?`);
