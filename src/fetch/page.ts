import type { CrawlRecord } from '../../operators/types/record.js';
import type { FetchedPage } from '../../operators/types/visit.js';
import { type ContentSource, HtmlContent } from '../html/content.js';
import { canonicalUrl } from '../url/canonical.js';

export interface PageContext {
  obeysNofollow: boolean;
  fetch(url: string, init: RequestInit | undefined): Promise<Response>;
}

/** An HTML response together with its place in the crawl. */
export class CrawledPage extends HtmlContent implements FetchedPage {
  readonly parent: string | null;
  readonly depth: number;
  readonly status: number;
  data: Record<string, unknown>;
  readonly #context: PageContext;
  readonly #keepRoutes: boolean | undefined;
  /** The stages' own copy of the links, which they may change in place. */
  #steered: string[] | undefined;

  constructor(source: ContentSource, record: CrawlRecord, context: PageContext) {
    super(source);
    this.parent = record.parent;
    this.depth = record.depth;
    this.status = record.status ?? 200;
    this.data = { ...record.data };
    this.#context = context;
    this.#keepRoutes = source.keepRoutes;
  }

  override get links(): string[] {
    this.#steered ??= [...this.foundLinks];
    return this.#steered;
  }

  override set links(links: string[]) {
    if (typeof links === 'string') throw new TypeError('page.links takes an array of URLs');
    this.#steered = [...links];
  }

  get foundLinks(): string[] {
    return super.links;
  }

  get nextLinks(): string[] {
    if (this.#context.obeysNofollow && this.nofollow) return [];
    if (this.#steered === undefined) return this.foundLinks;
    const links = this.#steered.map((link) => (link ? canonicalUrl(link, this.base, this.#keepRoutes) : undefined));
    return [...new Set(links.filter((link) => link !== undefined))];
  }

  fetch(url: string | URL, init?: RequestInit): Promise<Response> {
    return this.#context.fetch(this.resolve(String(url)) ?? String(url), init);
  }
}
