import { detach } from '../text/detach.js';
import { BLOCK, BOX, PREFORMATTED, UNSEEN, UNSEEN_FOREIGN } from './elements.js';
import type { Markup } from './markup.js';
import { Tokenizer } from './scan/tokenizer.js';
import { collapseSpaces, trimSpace } from './strings.js';

const HIDING_STYLE = /(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)\b/i;
const NOWHERE = Number.MAX_SAFE_INTEGER;

function hides({ tag, open }: Tokenizer): boolean {
  if (open.traits & (open.namespace === 'html' ? UNSEEN : UNSEEN_FOREIGN) || open.current.inert) return true;
  if (tag.name === 'dialog' && tag.attribute('open') === undefined) return true;
  const hidden = tag.attribute('hidden');
  if (hidden !== undefined && hidden.toLowerCase() !== 'until-found') return true;
  const style = tag.attribute('style');
  return style !== undefined && HIDING_STYLE.test(style);
}

/** Joins pieces of text, with at most one space or line break between them and none at either end. */
class TextWriter {
  #text = '';
  #gap: '' | ' ' | '\n' = '';

  separate(traits: number): void {
    if (traits & BLOCK) this.#gap = '\n';
    else if (traits & BOX) this.#gap ||= ' ';
  }

  flow(text: string): void {
    const collapsed = text === '\n' ? ' ' : collapseSpaces(text);
    if (collapsed.startsWith(' ')) this.#gap ||= ' ';
    this.#write(trimSpace(collapsed));
    if (collapsed.endsWith(' ')) this.#gap ||= ' ';
  }

  verbatim(text: string): void {
    const lines = text.replace(/\r\n?/g, '\n');
    // A last line break is held back, so that the end of the block does not double it.
    const endsLine = lines.endsWith('\n');
    if (lines === '\n' && this.#gap === '\n' && this.#text !== '') this.#text += '\n';
    this.#write(endsLine ? lines.slice(0, -1) : lines);
    if (endsLine) this.#gap = '\n';
  }

  #write(text: string): void {
    if (text === '') return;
    this.#text += this.#text === '' ? text : this.#gap + text;
    this.#gap = '';
  }

  finish(): string {
    return detach(this.#text);
  }
}

/** A line ends wherever `linesAtDepth` elements are left open. */
function readableText(markup: Markup, linesAtDepth: number): string {
  const tokens = new Tokenizer(markup, 'all-elements');
  const { tag, open } = tokens;
  const writer = new TextWriter();
  // The depths of the outermost open elements that hide their content and that keep its white space.
  let hiddenFrom = NOWHERE;
  let verbatimFrom = NOWHERE;
  let opensVerbatim = false;
  for (let token = tokens.next(); token !== 'end'; token = tokens.next()) {
    if (token === 'text') {
      if (open.depth >= hiddenFrom) continue;
      if (open.depth < verbatimFrom) writer.flow(tokens.text());
      else writer.verbatim(opensVerbatim ? tokens.text().replace(/^\r?\n/, '') : tokens.text());
      opensVerbatim = false;
      continue;
    }
    const opened = token === 'start-tag' && open.opened;
    const parentDepth = opened ? open.depth - 1 : open.depth;
    if (parentDepth >= hiddenFrom) continue;
    // Browsers read `</br>` as `<br>`, and a stray `</p>` as an empty paragraph.
    if (parentDepth === linesAtDepth || tag.name === 'br') writer.separate(BLOCK);
    else if (parentDepth + 1 !== hiddenFrom) writer.separate(tag.name === 'p' && !opened ? BLOCK : open.closed);
    const isHidden = token === 'start-tag' && hides(tokens);
    hiddenFrom = opened && isHidden ? open.depth : NOWHERE;
    opensVerbatim = opened && (open.traits & PREFORMATTED) !== 0;
    if (parentDepth < verbatimFrom) verbatimFrom = opensVerbatim ? open.depth : NOWHERE;
    if (token === 'start-tag' && !isHidden) writer.separate(open.traits);
  }
  return writer.finish();
}

/** The text that a reader sees with scripts off and no style sheets: a line for each block, `pre` as it is written. */
export function pageText(markup: Markup): string {
  return readableText(markup, NOWHERE);
}

/** The same for elements that were cut out of a page and put end to end. Each starts a line. */
export function excerptText(html: string): string {
  // Rows and cells count only inside a table, and other elements read the same there.
  return readableText({ source: `<table>${html}`, xml: false }, 1);
}
