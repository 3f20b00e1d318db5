import type { Parser } from 'parse5';
import { decodeReferences } from '../../character-references.js';
import { parse5 } from '../../libraries.js';
import { commentEnd, rawTextEnd } from '../../scan/raw-text.js';
import { APOSTROPHE, BANG, CLOSE, EQUALS, isLetter, isSpace, OPEN, QUOTE, SLASH } from '../../strings.js';
import { Builder } from './builder.js';
import { type ClassAttribute, classAt, hashed, isAt, type Name, nameAt, nameOf } from './names.js';
import { NO_ATTRIBUTES, type NodeMaker, type Nodes } from './node-maker.js';

// Past this, comparing each name with those before it would be quadratic.
const MAX_ATTRIBUTES = 32;
const UNTIDY = -1;

const IN_NAME = Uint8Array.from({ length: 0x80 }, (_, code) => Number(/[\w:.@-]/.test(String.fromCharCode(code))));
const UNQUOTED_VALUE = /[^\t\n\f >]*/y;
// A tracking pixel, which would end the head if it were read as markup.
const PIXEL = /\s*<(?:img|iframe)/iy;

// Any other text between a table's cells is moved out of the table.
const SPACE_BEFORE_TAG = /[\t\n\f ]+<\/?[a-z]/iy;

function startsAt(pattern: RegExp, source: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(source);
}

/**
 * A short cut for parse5's tokenizer, which takes a character at a time. It reads what most of a page is: runs of text,
 * scripts, comments and tidy tags. The source must hold no CR or NUL.
 */
export class Shortcut {
  readonly #source: string;
  readonly #parser: Parser<Nodes>;
  readonly #builder: Builder;
  readonly #xml: boolean;
  /** A tag that starts before this place has a ">" to stop the loops over it. Reading past the end is slow in V8. */
  readonly #lastClose: number;
  readonly #attributes: string[] = [];
  #attributesUsed = 0;
  #name: Name = nameOf('html');
  /** Set where the last value that was read was a class. */
  #class: ClassAttribute | undefined;
  #nextAmpersand = -1;

  constructor(source: string, parser: Parser<Nodes>, nodes: NodeMaker, xml: boolean) {
    this.#source = source;
    this.#parser = parser;
    this.#builder = new Builder(parser, nodes);
    this.#xml = xml;
    this.#lastClose = source.lastIndexOf('>');
  }

  /** Reads on from `start`, and gives the place of the first thing that is left to parse5. */
  read(start: number): number {
    const source = this.#source;
    const builder = this.#builder;
    builder.resume();
    let at = start;
    while (at < source.length) {
      if (source.charCodeAt(at) === OPEN) {
        const end = at < this.#lastClose ? this.#markup(at + 1) : UNTIDY;
        if (end === UNTIDY) break;
        at = end;
      } else {
        // Most text between tags is one line break, and a search costs more than this look.
        const next = at < this.#lastClose && source.charCodeAt(at + 1) === OPEN ? at + 1 : source.indexOf('<', at + 1);
        const end = next === -1 ? source.length : next;
        if (builder.isBetweenCells && !startsAt(SPACE_BEFORE_TAG, source, at)) builder.handOver();
        builder.text(this.#decoded(at, end, 'text'));
        at = end;
      }
    }
    builder.handOver();
    return at;
  }

  #decoded(start: number, end: number, place: 'text' | 'attribute'): string {
    const source = this.#source;
    if (this.#nextAmpersand < start) {
      const next = source.indexOf('&', start);
      this.#nextAmpersand = next === -1 ? source.length : next;
    }
    const text = source.slice(start, end);
    return this.#nextAmpersand < end ? decodeReferences(text, place) : text;
  }

  #markup(start: number): number {
    const code = this.#source.charCodeAt(start);
    if (code === SLASH) return this.#endTag(start + 1);
    if (isLetter(code)) return this.#startTag(start);
    return code === BANG && this.#source.startsWith('!--', start) ? this.#comment(start + 3) : UNTIDY;
  }

  #comment(start: number): number {
    const source = this.#source;
    const end = commentEnd(source, start);
    if (end - 3 < start || !source.startsWith('-->', end - 3)) return UNTIDY;
    this.#builder.comment(source.slice(start, end - 3));
    return end;
  }

  #endTag(start: number): number {
    const source = this.#source;
    const expected = this.#builder.closable?.written;
    if (
      expected !== undefined &&
      isAt(expected, source, start) &&
      source.charCodeAt(start + expected.length) === CLOSE
    ) {
      this.#builder.close();
      return start + expected.length + 1;
    }
    if (!isLetter(source.charCodeAt(start))) return UNTIDY;
    const end = this.#readName(start);
    if (source.charCodeAt(end) !== CLOSE) return UNTIDY;
    this.#builder.endTag(this.#name);
    return end + 1;
  }

  #startTag(start: number): number {
    const source = this.#source;
    let at = this.#readName(start);
    const name = this.#name;
    let attributes = NO_ATTRIBUTES;
    if (isSpace(source.charCodeAt(at))) {
      at = this.#readAttributes(at);
      if (at === UNTIDY) return UNTIDY;
      attributes = this.#takeAttributes();
    }
    const selfClosing = source.charCodeAt(at) === SLASH;
    if (selfClosing) at++;
    if (source.charCodeAt(at++) !== CLOSE) return UNTIDY;
    if (!(selfClosing && this.#xml) && this.#builder.open(name, attributes)) return at;
    return this.#passOn(name, attributes, selfClosing, at);
  }

  /** Gives a start tag to parse5, and then the element's content if that is raw text. */
  #passOn(name: Name, attributes: readonly string[], selfClosing: boolean, after: number): number {
    const source = this.#source;
    const parser = this.#parser;
    const { InsertionMode, TokenizerMode } = parse5();
    parser.options.scriptingEnabled =
      name.text === 'noscript' && parser.insertionMode === InsertionMode.IN_HEAD && startsAt(PIXEL, source, after);
    this.#builder.startTag(name, attributes, selfClosing);
    parser.options.scriptingEnabled = false;
    const { state } = parser.tokenizer;
    if (state === TokenizerMode.DATA) return after;
    parser.tokenizer.state = TokenizerMode.DATA;
    const end = rawTextEnd(source, name.text, after);
    if (end > after) {
      this.#builder.text(state === TokenizerMode.RCDATA ? this.#decoded(after, end, 'text') : source.slice(after, end));
    }
    return end;
  }

  #readName(start: number): number {
    const source = this.#source;
    let at = start;
    let hash = 0;
    for (let code = source.charCodeAt(at); code < 0x80 && IN_NAME[code] === 1; code = source.charCodeAt(++at)) {
      hash = hashed(hash, code);
    }
    if (at > start) this.#name = nameAt(source, start, at, hash);
    return at;
  }

  #readAttributes(from: number): number {
    const source = this.#source;
    const attributes = this.#attributes;
    this.#attributesUsed = 0;
    this.#class = undefined;
    for (let start = from; ; ) {
      while (isSpace(source.charCodeAt(start))) start++;
      const end = this.#readName(start);
      if (end === start) return start;
      const name = this.#name.text;
      const used = this.#attributesUsed;
      if (used === 2 * MAX_ATTRIBUTES) return UNTIDY;
      for (let i = 0; i < used; i += 2) if (attributes[i] === name) return UNTIDY;
      attributes[used] = name;
      this.#attributesUsed += 2;
      if (source.charCodeAt(end) === EQUALS) {
        start = this.#readValue(end + 1, used + 1);
        if (start === UNTIDY) return UNTIDY;
      } else {
        attributes[used + 1] = '';
        start = end;
      }
    }
  }

  #readValue(from: number, slot: number): number {
    const source = this.#source;
    const first = source.charCodeAt(from);
    const isQuoted = first === QUOTE || first === APOSTROPHE;
    const start = isQuoted ? from + 1 : from;
    let end: number;
    if (isQuoted) {
      end = source.indexOf(first === QUOTE ? '"' : "'", start);
      if (end === -1 || end > this.#lastClose) return UNTIDY;
    } else {
      startsAt(UNQUOTED_VALUE, source, start);
      end = UNQUOTED_VALUE.lastIndex;
      if (end === start) return UNTIDY;
    }
    const isShared = this.#name.text === 'class' && this.#nextAmpersand >= end;
    this.#class = isShared ? classAt(source, start, end) : undefined;
    this.#attributes[slot] = this.#class?.[1] ?? this.#decoded(start, end, 'attribute');
    return isQuoted ? end + 1 : end;
  }

  #takeAttributes(): readonly string[] {
    const all = this.#attributes;
    const used = this.#attributesUsed;
    // A literal is made in line, where `slice` is a call.
    if (used === 2) return this.#class ?? [all[0] as string, all[1] as string];
    return used === 4 ? [all[0] as string, all[1] as string, all[2] as string, all[3] as string] : all.slice(0, used);
  }
}
