/// <reference lib="dom" preserve="true" />
import type { PageMeta } from './record.js';

/** What a response says. Everything but `url` and `body` is computed on first use. */
export interface Content {
  readonly url: string;
  /** The decompressed bytes. */
  readonly body: Buffer;
  /** The Encoding Standard's name, in lower case. */
  readonly charset: string;
  /** The decoded source, whatever its type. */
  readonly html: string;
  /** As `document.title` gives it. Empty for anything but HTML. */
  readonly title: string;
  /** The text that a reader sees, a line for each block, within the `content` option. */
  readonly text: string;
  readonly markdown: string;
  readonly meta: PageMeta;
  /** The page's distinct http and https links, absolute, in document order. */
  readonly links: string[];
  /** A linkedom document. Changing it changes none of the other properties. */
  readonly document: Document;
  /**
   * Each match's text with its white space collapsed, or its attribute, with URLs made absolute.
   * It reads HTML and XML, and is several times faster than `document`.
   */
  select(selector: string, attribute?: string): (string | null)[];
  /** The links of the elements that match, and the links inside them. */
  linksIn(selector: string): string[];
}
