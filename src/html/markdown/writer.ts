import type { Budget } from '../dom/limits.js';
import { fenceFor, Line, printable } from './inline.js';

// Each level indents every line inside it, so levels past this one add nothing.
const MAX_NESTING = 16;

/** A list item or a quotation. */
interface Container {
  /** What its first line starts with, until that is written. */
  marker: string | undefined;
  indent: string;
}

/** Lays out Markdown's blocks: their blank lines, markers and indents. */
export class Writer {
  readonly #budget: Budget;
  readonly #lineBreak: string;
  readonly #blocks: string[] = [];
  readonly #containers: Container[] = [];
  #lines: string[] = [];
  #line = new Line();
  /** Whether the last block opened a list item, so that another item can follow with no blank line. */
  #tight = false;

  /** With a `lineBreak`, everything goes on one line, as a heading or a table's cell needs. */
  constructor(budget: Budget, lineBreak = '') {
    this.#budget = budget;
    this.#lineBreak = lineBreak;
  }

  get line(): Line {
    return this.#line;
  }

  get isOneLine(): boolean {
    return this.#lineBreak !== '';
  }

  /** A second break in a row ends the paragraph. */
  breakLine(): void {
    if (this.#line.isEmpty) this.endParagraph();
    else this.#endLine();
  }

  endParagraph(): void {
    this.#endLine();
    if (this.#lines.length === 0) return;
    const lines = this.#lines;
    this.#lines = [];
    this.#write(lines.join(this.#lineBreak || '  \n'));
  }

  /** Adds a block that is Markdown already. */
  block(markdown: string): void {
    this.endParagraph();
    this.#write(markdown);
  }

  code(source: string, language: string): void {
    const code = printable(source).trimEnd().replace(/^\n+/, '');
    const fence = fenceFor(code, 3);
    if (code !== '') this.block(`${fence}${language}\n${code}\n${fence}`);
  }

  rule(): void {
    this.endParagraph();
    // First in a file it would open front matter, and first in a list item it would swallow the marker.
    if (this.#blocks.length > 0 && this.#containers.length === 0 && !this.isOneLine) this.#write('---');
  }

  /** Puts what `fill` writes in a list item, or in a quotation where `marker` is "> ". */
  within(marker: string, fill: () => void): void {
    this.endParagraph();
    const nests = this.#containers.length < MAX_NESTING;
    if (nests) this.#containers.push({ marker, indent: marker === '> ' ? marker : ' '.repeat(marker.length) });
    fill();
    this.endParagraph();
    if (nests) this.#containers.pop();
  }

  /** Makes the next block start after a blank line, even if it is a list item. */
  loosen(): void {
    this.endParagraph();
    this.#tight = false;
  }

  toMarkdown(): string {
    this.endParagraph();
    return this.#blocks.join('');
  }

  #endLine(): void {
    if (this.#line.isEmpty) return;
    const line = this.#line.toMarkdown();
    this.#budget.spend(line.length);
    this.#lines.push(line);
    this.#line = new Line();
  }

  #write(block: string): void {
    let [blank, first, rest] = ['', '', ''];
    let opensItem = false;
    for (const container of this.#containers) {
      if (container.marker === undefined) blank += container.indent;
      else opensItem ||= container.marker !== '> ';
      first += container.marker ?? container.indent;
      rest += container.indent;
      container.marker = undefined;
    }
    const gap = this.#lineBreak || (opensItem && this.#tight ? '\n' : `\n${blank.trimEnd()}\n`);
    if (this.#blocks.length > 0) this.#blocks.push(gap);
    this.#tight = opensItem && !block.includes('\n');
    this.#blocks.push(first, rest === '' ? block : this.#indent(block, rest));
  }

  #indent(block: string, indent: string): string {
    return block.replace(/\n(?=(\n)?)/g, (_, isBlank) => {
      this.#budget.spend(indent.length);
      return `\n${isBlank ? indent.trimEnd() : indent}`;
    });
  }
}
