import type { Stage } from '../../operators/types/page.js';
import type { Fields } from '../../operators/types/record.js';
import type { ScopeKind } from '../frontier/state/scope.js';
import type { Log } from '../log.js';
import type { Progress, Summary } from '../run/monitor.js';
import { VERSION } from '../version.js';

export type OneOrMany<T> = T | readonly T[];
/** Strings as the flag takes them, or an object of names and values. */
export type Pairs = OneOrMany<string> | Readonly<Record<string, string>>;

/** What to keep of each page. These work the same on a crawl and on a saved one. */
export interface ContentOptions {
  /** Keep only pages that have any of these. Case and kind of white space are ignored. */
  keyword?: OneOrMany<string> | undefined;
  keywordRegex?: OneOrMany<string | RegExp> | undefined;
  /** Search the title and the text that a reader sees, or the source. */
  keywordIn?: 'text' | 'html' | undefined;
  /** A selector for the part of a page that text, Markdown and keywords use. */
  content?: string | undefined;
  fields?: OneOrMany<keyof Fields> | undefined;
  /** `NAME=CSS`, `NAME=CSS@ATTR` or `NAME[]=CSS`, into the record's `data`. */
  select?: Pairs | undefined;
  /** Operators from page to page. They run after `follow`, the keywords and `select`. */
  stages?: OneOrMany<Stage> | undefined;
}

/** The command's flags in camelCase, with units in their names. */
export interface CrawlOptions extends ContentOptions {
  /** A folder or a `postgres://` URL that keeps the pages and the state. The same options resume the crawl. */
  db?: string | undefined;
  /** The crawl's name within a PostgreSQL database. */
  crawl?: string | undefined;
  /** A file or a stream for the records as JSONL. A resumed crawl continues a file, with each record once. */
  output?: string | NodeJS.WritableStream | undefined;
  retryFailed?: boolean | undefined;
  refresh?: boolean | undefined;
  /** Refresh only pages within this many links of a root, and then whatever is new. */
  refreshDepth?: number | undefined;

  /** Links from a root, which is 0. */
  depth?: number | undefined;
  /** URLs visited by the whole crawl, over all its runs. */
  maxPages?: number | undefined;
  maxPagesPerHost?: number | undefined;
  /** For this run. */
  maxTimeMs?: number | undefined;
  scope?: ScopeKind | undefined;
  include?: OneOrMany<string | RegExp> | undefined;
  exclude?: OneOrMany<string | RegExp> | undefined;
  /** Follow only the links in elements that match this selector. */
  follow?: string | undefined;
  sitemap?: boolean | undefined;
  /** Media types besides HTML whose bodies are saved, such as `application/pdf` or `image/*`. */
  saveType?: OneOrMany<string> | undefined;

  render?: boolean | undefined;
  waitFor?: string | undefined;
  browser?: string | undefined;

  concurrency?: number | undefined;
  perHost?: number | undefined;
  delayMs?: number | undefined;
  /** Silence while connecting or reading. A whole request gets ten times this. */
  timeoutMs?: number | undefined;
  tries?: number | undefined;
  maxRedirects?: number | undefined;
  /** How long a host that used to answer may refuse or stay silent before this run leaves its URLs queued. */
  hostPatienceMs?: number | undefined;
  /** After decompression. */
  maxBodyBytes?: number | undefined;

  /** `Name: value`. Sent only to the roots' origins. */
  header?: Pairs | undefined;
  userAgent?: string | undefined;
  /** `name:password` */
  user?: string | undefined;
  /** A cookie file as curl or a browser exports it. */
  cookies?: string | undefined;
  /** A page whose password form is submitted first. */
  login?: string | undefined;
  /** `NAME=VALUE`, or `NAME=env:VARIABLE`. */
  loginField?: Pairs | undefined;
  proxy?: string | undefined;
  /** `HOST:PORT:ADDRESS` */
  resolve?: OneOrMany<string> | undefined;
  insecure?: boolean | undefined;
  /** False ignores robots.txt and nofollow. */
  robots?: boolean | undefined;
  allowPrivate?: boolean | undefined;

  /** Stops the crawl gracefully: what was committed is emitted, and the stream completes. */
  signal?: AbortSignal | undefined;
  log?: Log | undefined;
  /** Called a few times a second. */
  onProgress?: ((progress: Progress) => void) | undefined;
  /** Called once, just before the stream completes. */
  onSummary?: ((summary: Summary) => void) | undefined;
}

export interface Defaults {
  scope: ScopeKind;
  keywordIn: 'text' | 'html';
  crawl: string;
  concurrency: number;
  perHost: number;
  delayMs: number;
  timeoutMs: number;
  tries: number;
  maxRedirects: number;
  hostPatienceMs: number;
  maxBodyBytes: number;
  userAgent: string;
}

export const DEFAULTS: Readonly<Defaults> = {
  scope: 'host',
  keywordIn: 'text',
  crawl: 'default',
  concurrency: 64,
  perHost: 6,
  delayMs: 0,
  timeoutMs: 20_000,
  tries: 3,
  maxRedirects: 20,
  hostPatienceMs: 120_000,
  maxBodyBytes: 64 * 1024 * 1024,
  userAgent: `rxcrawl/${VERSION}`,
};

export const SCOPES: readonly ScopeKind[] = ['path', 'host', 'domain', 'any'];
export const FIELDS: readonly (keyof Fields)[] = ['links', 'html', 'text', 'markdown', 'meta', 'headers'];
