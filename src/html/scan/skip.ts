// Patterns that pass over runs of ordinary markup in native code. They take only tidy tags, and stop before any
// other, which is left to the tokenizer.
//
// They are linear because a tag has a fixed few ways to match, and a failed try reads no further than the tag that
// the tokenizer then consumes. Repeats are bounded because each one takes room on V8's backtracking stack.

import { CONTEXT_ELEMENTS } from '../elements.js';
import { DIRECTIVE_WORDS } from '../robots-directives.js';
import { OPEN } from '../strings.js';
import { ACTION_WORDS } from './actions.js';
import { COMMENT_OR_PROLOG, metaTag, NAME, REST_OF_TAG, SPACE } from './tidy-markup.js';

const NEEDED_TAG = `(?:${['a', 'area', 'base', 'frame', 'meta', ...CONTEXT_ELEMENTS].join('|')})[\\t\\n\\r />]`;
// Tried first, which spares most tags the comparison with each needed one.
const COMMON_TAG = 'div|span|code|li|t[dr]|d[dt]|p';
const NO_DIRECTIVE = `(?![^"]*?(?:${DIRECTIVE_WORDS}|&#))[^"]*`;
const IDLE_META = `${metaTag('(?:name="[^"]*"|property="[^"]*"|http-equiv="content-type")', NO_DIRECTIVE)}|meta charset="[^"]*" ?/?>`;
const PLAIN_SCRIPT = 'script(?: [a-z-]+(?:="[^"]*")?){0,8}>[^<]*</script>';
const IDLE_TAG = `<(?:/${NAME}>|(?:${COMMON_TAG})${REST_OF_TAG}|(?!${NEEDED_TAG})${NAME}${REST_OF_TAG}|${IDLE_META}|${COMMENT_OR_PROLOG}|${PLAIN_SCRIPT})`;

// No "<" is let in after the first, so that the tag's start can be found again. A link that may act is not skipped.
const LINK_ATTRIBUTE = `(?!href|[\\w:-]*?(?:${ACTION_WORDS}))[\\w:-]+(?:=(?:"[^"<]*"|'[^'<]*'|[\\w-]+))?`;
const UP_TO_HREF = `<a(?:${SPACE}+${LINK_ATTRIBUTE}){0,8}?${SPACE}+href="`;
const REST_OF_LINK = `(?:(?: (?:class|title)="[^"]*"){0,2}>|(?:${SPACE}+${LINK_ATTRIBUTE}){1,32}${SPACE}*/?>)`;

const RUN = `[^<]*(?:${IDLE_TAG}[^<]*){0,512}(?:${UP_TO_HREF}(?=[^<]))?`;
/** Always matches. It stops at the start of an `href`, or else at a "<" or the end of the source. */
const FROM_TEXT = new RegExp(RUN, 'iy');
/** The same from within an `href`. It fails where the rest of that tag is not tidy. */
const FROM_HREF = new RegExp(`[^"]*"${REST_OF_LINK}${RUN}`, 'iy');
// An `href` that needs no decoding. A pattern of its own is quicker than a group, whose match would be an array.
const WHOLE_HREF = /[!#-%'-;=-~]*(?=")/y;
const HREF_UP_TO_FRAGMENT = /[!$%'-;=-~]*(?=["#])/y;

/** Passes over ordinary markup, adds each plain `href` in it to `hrefs`, and gives the position that it reached. */
export function skip(source: string, from: number, hrefs: string[], needsFragments: boolean): number {
  const href = needsFragments ? WHOLE_HREF : HREF_UP_TO_FRAGMENT;
  FROM_TEXT.lastIndex = from;
  FROM_TEXT.test(source);
  let at = FROM_TEXT.lastIndex;
  while (at < source.length && source.charCodeAt(at) !== OPEN) {
    href.lastIndex = at;
    if (!href.test(source)) return source.lastIndexOf('<', at);
    const end = href.lastIndex;
    FROM_HREF.lastIndex = end;
    if (!FROM_HREF.test(source)) return source.lastIndexOf('<', at);
    hrefs.push(source.slice(at, end));
    at = FROM_HREF.lastIndex;
  }
  return at;
}
