import { encodings, urlEncoding } from './libraries.js';
import { CachedLinks } from './link-cache.js';
import { NON_ASCII } from './strings.js';

/** Distinct links on one page. */
export const MAX_LINKS = 500_000;
// Each link repeats its base, so a very long base could make a small page's links fill memory.
const MAX_BASE_CHARACTERS = 2 ** 28;

export class TooManyLinksError extends Error {
  override name = 'TooManyLinksError';
}

const UTF8_QUERIES = new Set(['utf-8', 'utf-16le', 'utf-16be', 'replacement']);
const ESCAPED_IN_QUERY = ` "#'<>`;

/** `URL` writes everything as UTF-8, whereas a browser writes a link's query in the encoding of its page. */
function withEncodedQuery(reference: string, charset: string): string {
  if (!NON_ASCII.test(reference)) return reference;
  // Loading the decoders registers the multi-byte encoders too.
  encodings();
  const encode = (run: string): string => urlEncoding().percentEncodeAfterEncoding(charset, run, ESCAPED_IN_QUERY);
  return reference.replace(/^([^?#]*\?)([^#]*)/, (_, path, query) => path + query.replace(/[\x80-\uffff]+/g, encode));
}

/** The absolute URL, of any scheme and with its fragment, that a reference on a page stands for. */
export function resolveReference(reference: string, base: string, charset: string): string | undefined {
  const url = URL.parse(reference, base);
  if (url === null || UTF8_QUERIES.has(charset) || !/^(?:https?|ftp|file):$/.test(url.protocol)) return url?.href;
  return URL.parse(withEncodedQuery(reference, charset), base)?.href;
}

function withoutFragment(reference: string): string {
  const hash = reference.indexOf('#');
  // A space before the fragment is part of the URL, and would be trimmed if it came last.
  return hash === -1 || (hash > 0 && reference.charCodeAt(hash - 1) <= 0x20) ? reference : reference.slice(0, hash);
}

/** The distinct canonical http and https URLs of a page's references, in order. */
export function resolveLinks(references: string[], base: string, charset: string, keepRoutes: boolean): string[] {
  if (references.length * base.length > MAX_BASE_CHARACTERS) {
    throw new TooManyLinksError(`the page has ${references.length} links on a base URL of ${base.length} characters`);
  }
  const cache = new CachedLinks(base, keepRoutes);
  const encodesQueries = !UTF8_QUERIES.has(charset);
  const links = new Set<string>();
  for (const written of references) {
    const reference = keepRoutes ? written : withoutFragment(written);
    const url = cache.canonical(encodesQueries ? withEncodedQuery(reference, charset) : reference);
    if (url !== '' && links.add(url).size > MAX_LINKS) {
      throw new TooManyLinksError(`the page has more than ${MAX_LINKS} distinct links`);
    }
  }
  return [...links];
}
