import type { ResponseHeaders } from '../../../operators/types/record.js';
import { lazy } from '../../lazy.js';
import { canonicalUrl } from '../../url/canonical.js';
import { UrlResolver } from '../../url/resolver.js';
import { charsetOf } from '../charset.js';
import { charsetNamed } from '../declared-charset.js';
import { quickResolve, resolveLinks, resolveReference } from '../links.js';
import { decodePage, decodePiece, decodeReferences, isReadableUndecoded, type Markup } from '../markup.js';
import { charsetLabelOf, mediaTypeOf, sniffMediaType } from '../media-type.js';
import type { Tokenizer } from '../scan/tokenizer.js';
import { unescapeCss, urlsInCss } from './css.js';
import { addPlaces, addPlainAnchor, type Place, SKIP_TO_ASSETS, SKIP_TO_URLS } from './markup-urls.js';
import { findInTags } from './tags.js';

export interface ReferenceSource {
  url: string;
  /** Decompressed. */
  body: Buffer;
  /** Only `content-type` is read. */
  headers: ResponseHeaders;
}

/** The document in an iframe's `srcdoc`, and where that attribute's value is. */
export interface InlineFrame {
  file: SourceFile;
  body: Buffer;
  start: number;
  end: number;
}

export type Syntax = 'html' | 'xml' | 'css';

const SYNTAXES = new Map<string | undefined, Syntax>([
  ['text/html', 'html'],
  ['application/xhtml+xml', 'xml'],
  ['image/svg+xml', 'xml'],
  ['text/css', 'css'],
]);
/** Each level reads the text again. */
const MAX_FRAME_NESTING = 4;
const NEEDS_DECODING = /[&\\\x80-\xff]/;
const CSS_CHARSET = /^@charset "([^"]{1,40})";/;

/** Undefined for a type that refers to no URLs. */
export function syntaxOf(mediaType: string | undefined): Syntax | undefined {
  return SYNTAXES.get(mediaType);
}

export function declaredInCss(bytes: string): string | undefined {
  const charset = charsetNamed(CSS_CHARSET.exec(bytes)?.[1]);
  // A rule that could be read as ASCII is not in UTF-16, whatever it says.
  return charset?.startsWith('utf-16') ? 'utf-8' : charset;
}

/** An HTML, SVG or CSS file, in which URLs can be found and read. */
export class SourceFile {
  readonly url: string;
  readonly syntax: Syntax;
  readonly charset: string;
  /** Positions count in `markup.source`, which has a character for each byte wherever the charset allows. */
  readonly markup: Markup;
  /** What references are relative to. It is known once places have been asked for. */
  base: string;
  /** How many `srcdoc` attributes it is inside. */
  readonly #nesting: number;
  /** Where each `srcdoc` starts, and where it ends. */
  readonly #srcdocs = new Map<number, number>();
  readonly #resolver = lazy(() => new UrlResolver(this.base, canonicalUrl(this.base), false));
  readonly #resolve = lazy(() => quickResolve(this.#resolver(), this.#queryCharset));

  /** Undefined for other types. */
  static open(source: ReferenceSource): SourceFile | undefined {
    const syntax = syntaxOf(mediaTypeOf(source.headers['content-type']) ?? sniffMediaType(source.body));
    return syntax && new SourceFile(source, syntax);
  }

  private constructor({ url, body, headers }: ReferenceSource, syntax: Syntax, nesting = 0) {
    const [source, xml] = [body.toString('latin1'), syntax === 'xml'];
    let label = charsetLabelOf(headers['content-type']);
    if (syntax === 'css') label = charsetNamed(label) ?? declaredInCss(source) ?? 'utf-8';
    this.#nesting = nesting;
    this.url = url;
    this.base = url;
    this.syntax = syntax;
    this.charset = charsetOf(body, { source, xml }, label);
    this.markup = isReadableUndecoded(source, this.charset)
      ? { source, xml, undecoded: this.charset }
      : { source: decodePage(body, this.charset), xml };
  }

  /** In order. With `assets`, some of the other places may be left out. `sawTag` may miss an anchor, or see a tag twice. */
  places(wanted: 'all' | 'assets', sawTag?: (tokens: Tokenizer, start: number) => void): Place[] {
    const { markup } = this;
    if (this.syntax === 'css') {
      return urlsInCss(markup.source).map(([start, end]) => ({ role: 'asset', start, end, escapes: 'css' }));
    }
    const places = findInTags<Place>(markup, wanted === 'all' ? SKIP_TO_URLS : SKIP_TO_ASSETS, {
      shortcut: addPlainAnchor,
      visit: (tokens: Tokenizer, start: number, found: Place[]): void => {
        addPlaces(markup, tokens, start, found);
        const srcdoc = tokens.tag.name === 'iframe' ? tokens.tag.valueBounds('srcdoc') : undefined;
        if (srcdoc !== undefined) this.#srcdocs.set(...srcdoc);
        sawTag?.(tokens, start);
      },
    });
    const base = places.find(({ role }) => role === 'base');
    const declared = base && resolveReference(this.written(base), this.url, this.charset);
    if (declared !== undefined && !/^(?:data|javascript):/.test(declared)) this.base = declared;
    return places.sort((a, b) => a.start - b.start);
  }

  /** Known once places have been asked for. Their references are relative to this file's base, unless they have their own. */
  *inlineFrames(): Generator<InlineFrame> {
    if (this.#nesting === MAX_FRAME_NESTING) return;
    const headers = { 'content-type': 'text/html; charset=utf-8' };
    for (const [start, end] of this.#srcdocs) {
      const body = Buffer.from(this.written({ start, end, escapes: 'html' }));
      yield { file: new SourceFile({ url: this.base, body, headers }, 'html', this.#nesting + 1), body, start, end };
    }
  }

  /** The reference at a place, with its escapes undone. */
  written({ start, end, escapes }: Omit<Place, 'role'>): string {
    const raw = this.markup.source.slice(start, end);
    if (!NEEDS_DECODING.test(raw)) return raw;
    const text = decodePiece(raw, this.markup);
    const unescaped = escapes === 'css' ? text : decodeReferences(text, 'attribute');
    return escapes === 'html' ? unescaped : unescapeCss(unescaped);
  }

  /** The distinct canonical http and https URLs of these references. Throws where they come to too much. */
  canonicalUrls(references: string[]): string[] {
    return resolveLinks(references, this.#resolver(), this.#queryCharset, this.markup.source.length);
  }

  /**
   * The absolute URL, of any scheme and with its fragment. Undefined where the reference is not valid.
   * Throws a `TooLargeError` where a long base has been repeated too often.
   */
  resolve(written: string): string | undefined {
    return this.#resolve()(written);
  }

  get #queryCharset(): string {
    return this.syntax === 'css' ? 'utf-8' : this.charset;
  }
}

/** An empty `src` loads nothing, and `url(#clip)` is a part of the same file, whatever its base. */
export function refersToNothing({ role }: Place, written: string): boolean {
  return role !== 'link' && /^[\t\n\f\r ]*(?:#|$)/.test(written);
}
