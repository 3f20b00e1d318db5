/// <reference lib="dom" preserve="true" />
import type { MonoTypeOperatorFunction } from 'rxjs';
import type { PageMeta, ResponseHeaders } from './record.js';

/** What an HTML response says. Everything but `url` and `body` is computed on first use. */
export interface Content {
  readonly url: string;
  /** The decompressed bytes. */
  readonly body: Buffer;
  /** The Encoding Standard's name, in lower case. */
  readonly charset: string;
  readonly html: string;
  /** As `document.title` gives it. */
  readonly title: string;
  /** The text that a reader sees, within the `content` selector. */
  readonly text: string;
  readonly markdown: string;
  readonly meta: PageMeta;
  /** The page's distinct http and https links, absolute, in document order. */
  readonly links: string[];
  /** A linkedom document. Changing it changes none of the other properties. */
  readonly document: Document;
  /**
   * Each match's text with its white space collapsed, or its attribute, with URLs made absolute.
   * Several times faster than `document`.
   */
  select(selector: string, attribute?: string): (string | null)[];
  /** The links of the elements that match, and the links inside them. */
  linksIn(selector: string): string[];
}

/** A fetched HTML page, as a stage sees it. It lives only as long as its visit. */
export interface Page extends Content {
  readonly parent: string | null;
  readonly depth: number;
  readonly status: number;
  readonly headers: ResponseHeaders;
  /** The links that the crawl follows from here. Assign to it to steer the crawl. */
  links: string[];
  /** Becomes the record's `data`. */
  data: Record<string, unknown>;
  /** A side request with the crawl's cookies, proxy, guards and pacing. */
  fetch(url: string | URL, init?: RequestInit): Promise<Response>;
}

/** An operator that is subscribed once for each page, inside that page's slot. */
export type Stage = MonoTypeOperatorFunction<Page>;
