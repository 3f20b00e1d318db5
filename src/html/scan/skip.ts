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

/** Passes over ordinary markup, and notes where each `href` that needs no decoding ends. */
export class Skipper {
  /** Always matches. It stops at the end of such an `href`, or else at a "<" or the end of the source. */
  readonly #fromText: RegExp;
  /** The same from the end of an `href`. It fails where the rest of that tag is not tidy. */
  readonly #fromHref: RegExp;

  constructor(href: string) {
    const run = `[^<]*(?:${IDLE_TAG}[^<]*){0,512}(?:${UP_TO_HREF}${href})?`;
    this.#fromText = new RegExp(run, 'iy');
    this.#fromHref = new RegExp(`[^"]*"${REST_OF_LINK}${run}`, 'iy');
  }

  /** Gives the position that it reached. Nearly all of a page goes by in this loop. */
  skip(source: string, from: number, hrefEnds: { push(end: number): void }): number {
    const next = this.#fromHref;
    this.#fromText.lastIndex = from;
    this.#fromText.test(source);
    let at = this.#fromText.lastIndex;
    next.lastIndex = at;
    while (at < source.length && source.charCodeAt(at) !== OPEN) {
      if (!next.test(source)) return source.lastIndexOf('<', at);
      hrefEnds.push(at);
      at = next.lastIndex;
    }
    return at;
  }
}

export const KEEPS_FRAGMENTS: Skipper = new Skipper(`[!#-%'-;=-~]*(?=")`);
export const DROPS_FRAGMENTS: Skipper = new Skipper(`[!$%'-;=-~]*(?=["#])`);

/** The `href` that a skipper found to end at `end`. */
export function hrefBefore(source: string, end: number): string {
  return source.slice(source.lastIndexOf('"', end - 1) + 1, end);
}
