import { isAscii } from 'node:buffer';
import type { Content } from '../../operators/types/content.js';
import type { PageMeta, ResponseHeaders } from '../../operators/types/record.js';
import { canonicalUrl } from '../url/canonical.js';
import { UrlResolver } from '../url/resolver.js';
import { charsetOf } from './charset.js';
import { PageDom } from './dom/page-dom.js';
import { resolveActions, resolveLinks, resolveReference } from './links.js';
import { decodePage, isAsciiCompatible, isReadableUndecoded, type Markup } from './markup.js';
import { charsetLabelOf, isHtml, mediaTypeOf, sniffMediaType } from './media-type.js';
import { refreshTarget } from './refresh.js';
import { type Directive, listSays, metaSays } from './robots-directives.js';
import { type Scan, scan } from './scan/scan.js';
import { excerptText, pageText } from './text.js';

export interface ContentSource {
  /** Canonical. */
  url: string;
  /** Decompressed. */
  body: Buffer;
  headers: ResponseHeaders;
  /** The part of the page that `text` and `markdown` cover. */
  contentSelector?: string | undefined;
  /** Whether `#/cart` and `#!/cart` are links to pages of their own. */
  keepRoutes?: boolean | undefined;
  /** The User-Agent's product token, by which robots directives may name us. */
  agent?: string | undefined;
}

// Room for "Please enable JavaScript" and a link that says how.
const SHELL_MAX_LINKS = 2;
const SHELL_MAX_TEXT = 200;
const SHELL_MAX_BYTES = 4 * 1024 * 1024;
const RUNNABLE_SCRIPT = /<script\b(?![^<>]*\btype=["']?[\w/+-]*(?:json|template|html))/i;

/** An HTML response, read as a browser reads it. Each property is computed on first use and then kept. */
export class HtmlContent implements Content {
  readonly url: string;
  readonly body: Buffer;
  readonly headers: ResponseHeaders;
  readonly contentSelector: string | undefined;
  readonly #keepRoutes: boolean;
  readonly #agent: string | undefined;
  readonly #matchedSelectors = new Set<string>();
  #mediaType: string | undefined;
  #bytes: string | undefined;
  #charset: string | undefined;
  #html: string | undefined;
  #scan: Scan | undefined;
  #base: string | undefined;
  #links: string[] | undefined;
  #text: string | undefined;
  #dom: PageDom | undefined;

  constructor(source: ContentSource) {
    this.url = source.url;
    this.body = source.body;
    this.headers = source.headers;
    this.contentSelector = source.contentSelector;
    this.#keepRoutes = source.keepRoutes ?? false;
    this.#agent = source.agent;
  }

  /** Whether the page is XHTML, served as such. */
  get xml(): boolean {
    return this.#type === 'application/xhtml+xml';
  }

  get #type(): string {
    this.#mediaType ??= mediaTypeOf(this.headers['content-type']) ?? sniffMediaType(this.body);
    return this.#mediaType;
  }

  get charset(): string {
    this.#charset ??= charsetOf(
      this.body,
      { source: this.#byteString(), xml: this.xml },
      charsetLabelOf(this.headers['content-type']),
    );
    return this.#charset;
  }

  get html(): string {
    this.#html ??=
      isAscii(this.body) && isAsciiCompatible(this.charset) ? this.#byteString() : decodePage(this.body, this.charset);
    return this.#html;
  }

  get title(): string {
    return this.#scanned().title;
  }

  /** Whether a robots meta tag or the X-Robots-Tag header asks us not to follow the page's links. */
  get nofollow(): boolean {
    return this.#says('nofollow');
  }

  get noindex(): boolean {
    return this.#says('noindex');
  }

  #says(directive: Directive): boolean {
    const header = this.headers['x-robots-tag'];
    if (header !== undefined && listSays(header, directive, this.#agent)) return true;
    return this.#scanned().metas.some((meta) => metaSays(meta, directive, this.#agent));
  }

  /** The URL that the page's references are relative to. */
  get base(): string {
    if (this.#base === undefined) {
      const { base } = this.#scanned();
      const declared = base === undefined ? undefined : resolveReference(base, this.url, this.charset);
      this.#base = declared === undefined || /^(?:data|javascript):/.test(declared) ? this.url : declared;
    }
    return this.#base;
  }

  /** Throws a `TooLargeError` where there are too many. */
  get links(): string[] {
    this.#links ??= this.#resolveAll(this.#withRefreshHeader());
    return this.#links;
  }

  /** Those of `links` whose markup says that following them changes something. */
  get actionLinks(): string[] {
    const found = this.#scanned();
    return found.actions === undefined ? [] : resolveActions(found, this.#resolver(), this.charset, this.url);
  }

  get pictures(): string[] {
    return this.#parsed()
      .select('img', 'src')
      .filter((url) => url !== null);
  }

  /** The selectors that have matched something on this page. */
  get matchedSelectors(): ReadonlySet<string> {
    return this.#matchedSelectors;
  }

  /** What a refresh compares: `text`, or the whole page's where the content selector matches nothing. */
  get comparedText(): string {
    return this.text || pageText(this.#whole());
  }

  /** The entries' links, where this is an RSS, Atom or JSON feed. */
  get feedLinks(): string[] | undefined {
    return undefined;
  }

  get text(): string {
    const selector = this.contentSelector;
    this.#text ??= selector === undefined ? pageText(this.#whole()) : excerptText(this.#parsed().htmlIn(selector));
    return this.#text;
  }

  /** Whether the page has scripts and next to nothing else, and so needs a browser. */
  get isShell(): boolean {
    if (this.body.length > SHELL_MAX_BYTES || this.#scanned().references.length > SHELL_MAX_LINKS) return false;
    return RUNNABLE_SCRIPT.test(this.html) && pageText(this.#whole()).length <= SHELL_MAX_TEXT;
  }

  get document(): Document {
    return this.#parsed().document;
  }

  get markdown(): string {
    return this.#parsed().markdown;
  }

  get meta(): PageMeta {
    return this.#parsed().meta;
  }

  select(selector: string, attribute?: string): (string | null)[] {
    const values = this.#parsed().select(selector, attribute);
    if (values.length > 0) this.#matchedSelectors.add(selector);
    return values;
  }

  linksIn(selector: string): string[] {
    return this.#resolveAll(scan({ source: this.#parsed().htmlIn(selector), xml: false }, true));
  }

  /** The absolute URL, of any scheme and with its fragment. Undefined where the reference is not valid. */
  resolve(reference: string): string | undefined {
    return resolveReference(reference, this.base, this.charset);
  }

  /** One character for each byte: a plain copy, and so far cheaper than decoding. */
  #byteString(): string {
    this.#bytes ??= this.body.toString('latin1');
    return this.#bytes;
  }

  #scanned(): Scan {
    this.#scan ??= scan(this.#cheapestMarkup(), this.#keepRoutes);
    return this.#scan;
  }

  #cheapestMarkup(): Markup {
    if (!isHtml(this.#type)) return { source: '', xml: false };
    const { charset, xml } = this;
    const source = this.#byteString();
    return isReadableUndecoded(source, charset) ? { source, xml, undecoded: charset } : this.#whole();
  }

  #whole(): Markup {
    return { source: this.html, xml: this.xml };
  }

  #parsed(): PageDom {
    this.#dom ??= new PageDom(this);
    return this.#dom;
  }

  #resolver(): UrlResolver {
    const { base, url } = this;
    return new UrlResolver(base, base === url ? url : canonicalUrl(base), this.#keepRoutes);
  }

  #resolveAll(found: Scan, resolver: UrlResolver = this.#resolver()): string[] {
    return resolveLinks(found, resolver, this.charset);
  }

  #withRefreshHeader(): Scan {
    const found = this.#scanned();
    const refresh = this.#refreshHeaderTarget();
    return refresh === undefined ? found : { ...found, references: [refresh, ...found.references] };
  }

  /** The header comes before any `<base>`, and its bytes above ASCII are escaped as they are. */
  #refreshHeaderTarget(): string | undefined {
    const { refresh } = this.headers;
    if (refresh === undefined) return undefined;
    const escaped = refresh.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
    const target = refreshTarget(escaped);
    return target === undefined ? undefined : URL.parse(target, this.url)?.href;
  }
}
