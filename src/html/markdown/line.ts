import { codeSpan, escapeAroundUrls, escapeLineStart, escapeText, printable } from './escape.js';

/** Weakest first. Text has only its strongest mark, since Markdown often misreads nested ones. */
const DELIMITERS = ['', '*', '**', '~~'];
export const PLAIN = 0;
export const EMPHASIS = 1;
export const STRONG = 2;
export const STRUCK = 3;
export const CODE = 4;

// What a character is, as bits, so that one pass over a text tells what must be done to it.
const BLANK = 1;
const CONTROL = 2;
const SYNTAX = 4;
/** It may be part of a bare URL's start. */
const URL_SIGN = 8;
const OPENS_BLOCK = 16;

const CHARACTERS = Uint8Array.from({ length: 0x100 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/\s/.test(character)) return BLANK;
  if (printable(character) === '') return CONTROL;
  const syntax = /[\\`*[\]~<&_$]/.test(character) ? SYNTAX : 0;
  return syntax | (/[/.]/.test(character) ? URL_SIGN : 0) | (/[-+=:>|#\d]/.test(character) ? OPENS_BLOCK : 0);
});

const SPACE = 0x20;
const BRACKET = 0x5b;
const BANG = 0x21;
const LETTER = /[\p{L}\p{N}]/u;
const SEPARATOR = /[\s\p{P}!-/:-@[-`{-~]/u;

function kindOf(code: number): number {
  if (code < 0x100) return CHARACTERS[code] as number;
  return (code >= 0x2000 && code <= 0x205f) || code === 0x1680 || code === 0x3000 || code === 0xfeff
    ? Number(/\s/.test(String.fromCharCode(code)))
    : 0;
}

const isLetter = (code: number): boolean => LETTER.test(String.fromCharCode(code));
const separates = (code: number): boolean => code === SPACE || SEPARATOR.test(String.fromCharCode(code));

/**
 * One line of prose. It takes a page's text, collapses white space as a browser does, and gives Markdown. Text in one
 * style gathers in a run, which is escaped and marked once it is known what follows. Characters are remembered by their
 * codes, because looking into a string that is being built makes V8 copy it.
 */
export class Line {
  #markdown = '';
  #lineFirst = 0;
  /** The last character of `#markdown`. */
  #before = SPACE;
  /** The destination of the open link. */
  #link: string | undefined = undefined;

  #run = '';
  #mark = PLAIN;
  #kinds = 0;
  #runFirst = 0;
  #runLast = 0;

  /** A space waits for the next word, so that it lands outside marks and links. */
  #hasSpace = false;
  #spaceEndsRun = false;

  get isEmpty(): boolean {
    return this.#lineFirst === 0;
  }

  addSpace(mark: number): void {
    this.#hasSpace = true;
    this.#spaceEndsRun ||= mark !== this.#mark;
  }

  addText(source: string, mark: number, link: string | undefined): void {
    let start = 0;
    let end = source.length;
    while (start < end && kindOf(source.charCodeAt(start)) === BLANK) start++;
    while (end > start && kindOf(source.charCodeAt(end - 1)) === BLANK) end--;
    if (start > 0) this.addSpace(mark);
    if (start === end) return;

    const first = source.charCodeAt(start);
    let text = '';
    let kinds = 0;
    for (let i = start; i < end; i++) {
      const code = source.charCodeAt(i);
      const kind = kindOf(code);
      kinds |= kind;
      if (kind !== BLANK || (code === SPACE && kindOf(source.charCodeAt(i + 1)) !== BLANK)) continue;
      text += `${source.slice(start, i)} `;
      while (kindOf(source.charCodeAt(i + 1)) === BLANK) i++;
      start = i + 1;
    }
    if (kinds & CONTROL) {
      this.addText(printable(source), mark, link);
      return;
    }
    text += source.slice(start, end);

    if (this.#run === '' || mark !== this.#mark || link !== this.#link || (this.#hasSpace && this.#spaceEndsRun)) {
      this.#advance(first, link);
      this.#run = text;
      this.#mark = mark;
      this.#kinds = kinds;
      this.#runFirst = first;
    } else {
      this.#run += this.#hasSpace ? ` ${text}` : text;
      this.#kinds |= kinds;
    }
    this.#runLast = source.charCodeAt(end - 1);
    this.#hasSpace = end < source.length;
    this.#spaceEndsRun = false;
  }

  /** Adds what is Markdown already, and starts and ends with punctuation: an image, a formula or a code span. */
  addMarkup(markdown: string, link: string | undefined): void {
    const first = markdown.charCodeAt(0);
    this.#advance(first, link);
    // Two code spans or formulas that touch would read as one.
    this.#markdown += first === this.#before ? ` ${markdown}` : markdown;
    this.#before = markdown.charCodeAt(markdown.length - 1);
  }

  /** Gives the line and starts the next. */
  take(): string {
    this.#hasSpace = true;
    this.#endRun(SPACE);
    if (this.#link !== undefined) this.#markdown += `](${this.#link})`;
    const line = kindOf(this.#lineFirst) & OPENS_BLOCK ? escapeLineStart(this.#markdown) : this.#markdown;
    this.#markdown = '';
    this.#lineFirst = 0;
    this.#before = SPACE;
    this.#link = undefined;
    return line;
  }

  /** Writes all that comes before something new, whose first character is `next`. */
  #advance(next: number, link: string | undefined): void {
    const changesLink = link !== this.#link;
    const isSpaced = this.#hasSpace && !this.isEmpty;
    this.#endRun(changesLink ? BRACKET : isSpaced ? SPACE : next);
    if (changesLink && this.#link !== undefined) this.#add(`](${this.#link})`, BRACKET);
    if (isSpaced) this.#add(' ', SPACE);
    if (changesLink && link !== undefined) {
      // Before a link, "!" would make it an image.
      if (this.#before === BANG) this.#markdown = `${this.#markdown.slice(0, -1)}\\!`;
      this.#add('[', BRACKET);
    }
    if (this.isEmpty) this.#lineFirst = link === undefined ? next : BRACKET;
    this.#link = link;
    this.#hasSpace = false;
  }

  #endRun(next: number): void {
    if (this.#run === '') return;
    const delimiter = DELIMITERS[this.#mark];
    if (delimiter === undefined) this.#add(codeSpan(this.#run), 0x60);
    else if (delimiter === '' || !this.#canMark(next)) this.#add(this.#escaped(), this.#runLast);
    else this.#add(delimiter + this.#escaped() + delimiter, delimiter.charCodeAt(0));
    this.#run = '';
  }

  #escaped(): string {
    const isTouched = !this.#hasSpace;
    const hasSyntax = (this.#kinds & SYNTAX) !== 0;
    let text = this.#run;
    if (this.#kinds & URL_SIGN && this.#link === undefined && (hasSyntax || isTouched)) {
      text = escapeAroundUrls(text, isTouched);
    } else if (hasSyntax) {
      text = escapeText(text);
    }
    // The next run could complete a character reference.
    return hasSyntax && isTouched ? text.replace(/&(?=#?\w*$)/, '&amp;') : text;
  }

  /** A mark shows as it stands where it touches another, or has a letter outside it and punctuation inside. */
  #canMark(next: number): boolean {
    const before = this.#before;
    const opens = separates(before) ? before !== 0x2a && before !== 0x7e : isLetter(this.#runFirst);
    return opens && (separates(next) || isLetter(this.#runLast));
  }

  #add(markdown: string, last: number): void {
    this.#markdown += markdown;
    this.#before = last;
  }
}
