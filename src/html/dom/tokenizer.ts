import type { Token, TokenHandler, Tokenizer } from 'parse5';
import { lazy } from '../../lazy.js';
import { entities } from '../libraries.js';
import { parse5 } from './libraries.js';

// Past this, comparing each name with those before it would be quadratic.
const MAX_PLAIN_ATTRIBUTES = 32;

const [QUOTE, SLASH, LESS_THAN, EQUALS, GREATER_THAN] = [0x22, 0x2f, 0x3c, 0x3d, 0x3e] as const;

function isLetter(code: number): boolean {
  return code >= 0x61 && code <= 0x7a;
}

function endOfName(html: string, from: number): number {
  for (let at = from; ; at++) {
    const code = html.charCodeAt(at);
    if (!(isLetter(code) || code === 0x2d || (code >= 0x30 && code <= 0x39))) return at;
  }
}

function endOfSpace(html: string, from: number): number {
  for (let at = from; at < html.length; at++) {
    const code = html.charCodeAt(at);
    if (code !== 0x20 && code !== 0x0a && code !== 0x09 && code !== 0x0c && code !== 0x0d) return at;
  }
  return html.length;
}

/**
 * parse5's tokenizer, which takes a character at a time, with a short cut for what most of a page is: runs of text,
 * and lower-case tags with double-quoted attributes. All else is left to parse5. The input must hold no CR or NUL.
 */
export const shortcutTokenizer: () => new (options: object, handler: TokenHandler) => Tokenizer = lazy(() => {
  const { Tokenizer, TokenizerMode, Token, html: tags } = parse5();
  const { decodeHTML, decodeHTMLAttribute } = entities();
  const { START_TAG, END_TAG, CHARACTER, WHITESPACE_CHARACTER } = Token.TokenType;
  // Shared strings compare by identity, which speeds up everything that reads the tree.
  const knownTags = new Map<string, { name: string; id: Token.TagToken['tagID'] }>(
    Object.values(tags.TAG_NAMES).map((name) => [name, { name, id: tags.getTagID(name) }]),
  );

  return class extends Tokenizer {
    protected override _stateData(codePoint: number): void {
      const { html, pos: start } = this.preprocessor;
      let at = start;
      if (codePoint === html.charCodeAt(start)) {
        this._emitCurrentCharacterToken(null);
        while (at < html.length && this.state === TokenizerMode.DATA) {
          const end = html.charCodeAt(at) === LESS_THAN ? this.#takeTag(html, at) : this.#takeText(html, at);
          if (end === undefined) break;
          at = end;
        }
      }
      if (at === start) super._stateData(codePoint);
      else this.preprocessor.pos = at - 1;
    }

    #takeText(html: string, start: number): number {
      const next = html.indexOf('<', start);
      const end = next === -1 ? html.length : next;
      const source = html.slice(start, end);
      const text = source.includes('&') ? decodeHTML(source) : source;
      // Leading white space is a token of its own, since it neither opens a body nor leaves a table.
      const word = endOfSpace(text, 0);
      if (word > 0) {
        this.handler.onWhitespaceCharacter({ type: WHITESPACE_CHARACTER, chars: text.slice(0, word), location: null });
      }
      if (word < text.length) this.handler.onCharacter({ type: CHARACTER, chars: text.slice(word), location: null });
      return end;
    }

    /** Gives the position after the tag, or undefined where it is not a plain one. */
    #takeTag(html: string, start: number): number | undefined {
      const closes = html.charCodeAt(start + 1) === SLASH;
      const nameStart = start + (closes ? 2 : 1);
      if (!isLetter(html.charCodeAt(nameStart))) return undefined;
      const nameEnd = endOfName(html, nameStart);
      const attrs: Token.Attribute[] = [];
      let at = this.#readAttributes(html, nameEnd, attrs);
      const selfClosing = html.charCodeAt(at) === SLASH;
      if (selfClosing) at++;
      if (html.charCodeAt(at) !== GREATER_THAN) return undefined;

      const name = html.slice(nameStart, nameEnd);
      const known = knownTags.get(name);
      const token: Token.TagToken = {
        type: closes ? END_TAG : START_TAG,
        tagName: known?.name ?? name,
        tagID: known?.id ?? tags.TAG_ID.UNKNOWN,
        selfClosing,
        ackSelfClosing: false,
        attrs,
        location: null,
      };
      if (closes) {
        this.handler.onEndTag(token);
      } else {
        this.lastStartTagName = name;
        this.handler.onStartTag(token);
      }
      return at + 1;
    }

    /** Reads as many plain attributes as there are, and gives the position where they stop. */
    #readAttributes(html: string, from: number, attrs: Token.Attribute[]): number {
      for (let at = from; ; ) {
        const start = endOfSpace(html, at);
        if (!isLetter(html.charCodeAt(start)) || attrs.length === MAX_PLAIN_ATTRIBUTES) return start;
        const equals = endOfName(html, start);
        if (html.charCodeAt(equals) !== EQUALS || html.charCodeAt(equals + 1) !== QUOTE) return start;
        const close = html.indexOf('"', equals + 2);
        if (close === -1) return start;
        const name = html.slice(start, equals);
        for (const earlier of attrs) if (earlier.name === name) return start;
        const value = html.slice(equals + 2, close);
        attrs.push({ name, value: value.includes('&') ? decodeHTMLAttribute(value) : value });
        at = close + 1;
      }
    }
  };
});
