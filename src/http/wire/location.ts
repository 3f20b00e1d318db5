import type { Head } from './head.js';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** Where a redirect leads. Raw bytes are escaped as they are, whatever their charset, as browsers do. */
export function locationOf({ status, headers }: Head, url: string): string | undefined {
  if (!REDIRECTS.has(status) || !headers.location) return undefined;
  const escaped = headers.location.replace(
    /[\x80-\xff]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return URL.parse(escaped, url)?.href;
}
