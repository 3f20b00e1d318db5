/** Why a URL failed. */
export type ErrorCode =
  | 'dns'
  | 'connection'
  | 'tls'
  | 'timeout'
  | 'protocol'
  | 'truncated'
  | 'too-large'
  | 'redirect-loop'
  | 'too-many-redirects'
  | 'robots-unavailable'
  | 'private-address'
  | 'stage-error'
  | 'render-crash';

export interface CrawlError {
  code: ErrorCode;
  message: string;
}

/** Response headers by lower-case name. Repeated ones are joined by ", ". Set-Cookie is never among them. */
export type ResponseHeaders = Record<string, string>;

export interface PageMeta {
  lang: string | null;
  description: string | null;
  canonical: string | null;
  /** By property name without its `og:` prefix. */
  openGraph: Record<string, string>;
  jsonLd: unknown[];
}

/** What the `fields` option can add to a record. */
export interface Fields {
  links: string[];
  html: string;
  text: string;
  markdown: string;
  meta: PageMeta;
  headers: ResponseHeaders;
}

export type Change = 'new' | 'changed' | 'unchanged' | 'gone';

interface RecordBase extends Partial<Fields> {
  url: string;
  /** The page that led here, or null for a root. */
  parent: string | null;
  /** Links from a root, along the path through `parent`. */
  depth: number;
  status?: number;
  /** The media type, without parameters. */
  contentType?: string;
  /** The size of the decompressed body; for a body that was not downloaded, the size that the server declared. */
  bytes?: number;
  charset?: string;
  title?: string;
  tries: number;
  fetchedAt: string;
  durationMs: number;
  data?: Record<string, unknown>;
  change?: Change;
}

/** What became of one URL: a plain object, the same as its JSONL line. */
export type CrawlRecord = RecordBase &
  (
    | { outcome: 'ok' | 'http-error'; status: number }
    | { outcome: 'redirect'; status: number; location: string }
    | { outcome: 'failed'; error: CrawlError }
  );
