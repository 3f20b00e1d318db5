import { decodeReferences } from '../character-references.js';
import { ESCAPABLE, RAW_TEXT } from '../elements.js';
import { decodePiece, type Markup } from '../markup.js';
import { BANG, isLetter, OPEN, QUESTION, SLASH } from '../strings.js';
import { OpenElements } from './open-elements.js';
import { commentEnd, positionAfter, rawTextEnd } from './raw-text.js';
import { Tag } from './tag.js';

export type Token = 'start-tag' | 'end-tag' | 'text' | 'end';

/** HTML's tokenizer, pulled a token at a time. Comments and doctypes are passed over. */
export class Tokenizer {
  /** Where the next token starts. While no element is open, a caller may move it past tags that it has read itself. */
  position = 0;
  /** The last start or end tag. */
  readonly tag: Tag;
  readonly open: OpenElements;
  readonly #markup: Markup;
  #rawTextIsNext = false;
  #textStart = 0;
  #textEnd = 0;
  #textIsLiteral = false;

  constructor(markup: Markup, tracks: 'all-elements' | 'contexts') {
    this.#markup = markup;
    this.tag = new Tag(markup);
    this.open = new OpenElements(markup.xml, tracks === 'contexts');
  }

  next(): Token {
    const { source } = this.#markup;
    if (this.#rawTextIsNext) {
      this.#rawTextIsNext = false;
      const end = rawTextEnd(source, this.tag.name, this.position);
      return this.#textUpTo(end, (this.open.traits & ESCAPABLE) === 0);
    }
    while (this.position < source.length) {
      const at = this.position;
      if (source.charCodeAt(at) === OPEN) {
        const second = source.charCodeAt(at + 1);
        if (isLetter(second)) return this.#startTag(at + 1);
        if (second === SLASH && isLetter(source.charCodeAt(at + 2))) return this.#endTag(at + 2);
        if (second === BANG && this.#startsCdata(at)) return this.#cdata(at + '<![CDATA['.length);
        if (second === BANG || second === QUESTION || (second === SLASH && at + 2 < source.length)) {
          this.position = this.#commentEnd(at);
          continue;
        }
      }
      const end = source.indexOf('<', at + 1);
      return this.#textUpTo(end === -1 ? source.length : end, false);
    }
    return 'end';
  }

  /** The last text token, decoded. */
  text(): string {
    let text = decodePiece(this.#markup.source.slice(this.#textStart, this.#textEnd), this.#markup);
    if (text.includes('\0')) text = text.replaceAll('\0', this.open.current.traits & RAW_TEXT ? '\ufffd' : '');
    return this.#textIsLiteral ? text : decodeReferences(text, 'text');
  }

  #startTag(nameStart: number): Token {
    if (!this.#readTag(nameStart)) return 'end';
    const { open } = this;
    open.start(this.tag);
    this.#rawTextIsNext = (open.traits & RAW_TEXT) !== 0 && open.namespace === 'html' && !this.#markup.xml;
    return 'start-tag';
  }

  #endTag(nameStart: number): Token {
    if (!this.#readTag(nameStart)) return 'end';
    this.open.end(this.tag.name);
    return 'end-tag';
  }

  #readTag(nameStart: number): boolean {
    const end = this.tag.read(nameStart);
    this.position = end === -1 ? this.#markup.source.length : end;
    return end !== -1;
  }

  #startsCdata(at: number): boolean {
    return (this.#markup.xml || !this.open.current.holdsHtml) && this.#markup.source.startsWith('<![CDATA[', at);
  }

  #cdata(start: number): Token {
    const { source } = this.#markup;
    const end = source.indexOf(']]>', start);
    this.position = start;
    this.#textUpTo(end === -1 ? source.length : end, true);
    if (end !== -1) this.position += ']]>'.length;
    return 'text';
  }

  #commentEnd(at: number): number {
    const { source, xml } = this.#markup;
    if (source.startsWith('<!--', at)) return commentEnd(source, at + 4);
    return positionAfter(source, xml && source.startsWith('<?', at) ? '?>' : '>', at + 2);
  }

  #textUpTo(end: number, isLiteral: boolean): Token {
    this.#textStart = this.position;
    this.#textEnd = end;
    this.#textIsLiteral = isLiteral;
    this.position = end;
    return 'text';
  }
}
