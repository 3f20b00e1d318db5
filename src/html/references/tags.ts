import { CONTEXT_ELEMENTS } from '../elements.js';
import type { Markup } from '../markup.js';
import { COMMENT_OR_PROLOG, NAME, SPACE } from '../scan/tidy-markup.js';
import { Tokenizer } from '../scan/tokenizer.js';

/** Called for each start tag, which is `tokens.tag`. The tag's "<" is at `start`. */
export type TagVisitor<Found> = (tokens: Tokenizer, start: number, found: Found[]) => void;

/** A pattern that passes over text, and over tidy tags that have none of these names and none of these attributes. */
export function skipperFor(names: string[], attributes: string[]): RegExp {
  const wantedName = `(?:${[...names, ...CONTEXT_ELEMENTS].join('|')})[\\t\\n\\r />]`;
  const attribute = `(?!(?:${attributes.join('|')})[\\t\\n\\r =])[\\w:-]+(?:=(?:"[^"]*"|'[^']*'|[\\w-]+(?![\\w-])))?`;
  const startTag = `(?!${wantedName})${NAME}(?:>| class="[^"]*">|(?:${SPACE}+${attribute}){0,32}${SPACE}*/?>)`;
  // The repeat is bounded because each one takes room on V8's backtracking stack.
  return new RegExp(`[^<]*(?:<(?:/${NAME}>|${startTag}|${COMMENT_OR_PROLOG})[^<]*){0,512}`, 'iy');
}

export interface TagReader<Found> {
  visit: TagVisitor<Found>;
  /** Tried first, to read a common kind of tag without the tokenizer. Gives the position after it, or -1. */
  shortcut?(source: string, start: number, found: Found[]): number;
}

/** What `reader` finds in the start tags that are part of the page. It sees at least those that `skipper` stops at. */
export function findInTags<Found>(markup: Markup, skipper: RegExp | undefined, reader: TagReader<Found>): Found[] {
  const { visit, shortcut } = reader;
  const found: Found[] = [];
  const tokens = new Tokenizer(markup, skipper === undefined ? 'all-elements' : 'contexts');
  const { open } = tokens;
  while (!open.unsure) {
    if (skipper !== undefined && open.depth === 0) {
      skipper.lastIndex = tokens.position;
      skipper.test(markup.source);
      const end = shortcut?.(markup.source, skipper.lastIndex, found) ?? -1;
      tokens.position = end === -1 ? skipper.lastIndex : end;
      if (end !== -1) continue;
    }
    const from = tokens.position;
    const token = tokens.next();
    if (token === 'end') return found;
    if (token === 'start-tag' && !open.current.inert) visit(tokens, tagStart(markup, from, tokens.position), found);
  }
  // Whether a stray end tag closes an <svg> depends on the tags that were skipped.
  return findInTags(markup, undefined, reader);
}

/** The tokenizer passes over comments on its way from `from` to a tag. */
function tagStart({ source }: Markup, from: number, end: number): number {
  return (source.charCodeAt(from + 1) | 0x20) >= 0x61 ? from : source.lastIndexOf('<', end - 1);
}
