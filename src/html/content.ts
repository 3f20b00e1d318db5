import { isAscii } from 'node:buffer';
import type { Content } from '../../operators/types/page.js';
import type { PageMeta, ResponseHeaders } from '../../operators/types/record.js';
import { canonicalUrl } from '../url/canonical.js';
import type { MetReferences } from '../url/met-references.js';
import { UrlResolver } from '../url/resolver.js';
import { charsetOf } from './charset.js';
import { PageDom } from './dom/page-dom.js';
import { mayBeTooMany, resolveLinks, resolveReference } from './links.js';
import { decodePage, isAsciiCompatible, isReadableUndecoded, type Markup } from './markup.js';
import { charsetLabelOf, mediaTypeOf, sniffMediaType } from './media-type.js';
import { refreshTarget } from './refresh.js';
import { saysNofollow } from './robots-directives.js';
import { type Scan, scan } from './scan.js';
import { excerptText, pageText } from './text.js';

export { MAX_LINKS, TooManyLinksError } from './links.js';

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
  #xml: boolean | undefined;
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
  }

  /** Whether the page is XHTML, served as such. */
  get xml(): boolean {
    this.#xml ??= (mediaTypeOf(this.headers['content-type']) ?? sniffMediaType(this.body)) === 'application/xhtml+xml';
    return this.#xml;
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
    const header = this.headers['x-robots-tag'];
    return (header !== undefined && saysNofollow(header)) || this.#scanned().nofollow;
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

  /** Throws `TooManyLinksError` past `MAX_LINKS`. */
  get links(): string[] {
    this.#links ??= this.#resolveAll(this.#withRefreshHeader());
    return this.#links;
  }

  /** As `links`, but it may leave out any that `met` has had at `depth` or less. */
  linksNotMet(met: MetReferences, depth: number): string[] {
    const found = this.#withRefreshHeader();
    const resolver = this.#resolver();
    // Links that are marked as met must reach the frontier, so a page that may prove to have too many marks none.
    if (
      this.#links ||
      this.#keepRoutes ||
      found.markup.undecoded === undefined ||
      mayBeTooMany(found.references, resolver)
    )
      return this.links;
    return this.#resolveAll({ ...found, references: met.sift(found.references, this.body, resolver, depth) }, resolver);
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
    return this.#parsed().select(selector, attribute);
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
