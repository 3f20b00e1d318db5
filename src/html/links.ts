import type { UrlResolver } from '../url/resolver.js';
import { encodings, urlEncoding } from './libraries.js';
import { type Reference, type Scan, textOf } from './scan.js';
import { NON_ASCII } from './strings.js';

/** Distinct links on one page. */
export const MAX_LINKS = 500_000;
// Each link repeats its base, so a very long base could make a small page's links fill memory.
const MAX_BASE_CHARACTERS = 2 ** 28;

const RECENT_SLOTS = 256;
const FEW_REFERENCES = 32;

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

/** Most references repeat within their page. A glance at a few characters finds that sooner than hashing them all. */
function slotOf(reference: string): number {
  const { length } = reference;
  return length < 8
    ? length
    : (length * 31 + reference.charCodeAt(length - 7) * 7 + reference.charCodeAt(length >> 1)) % RECENT_SLOTS;
}

/** False where `resolveLinks` is sure not to throw. */
export function mayBeTooMany({ length }: Reference[], { base }: UrlResolver): boolean {
  return length > MAX_LINKS || length * base.length > MAX_BASE_CHARACTERS;
}

/** The distinct canonical http and https URLs of a page's references, in order. */
export function resolveLinks({ references, markup }: Scan, resolver: UrlResolver, charset: string): string[] {
  const { base, keepRoutes } = resolver;
  if (references.length * base.length > MAX_BASE_CHARACTERS) {
    throw new TooManyLinksError(`the page has ${references.length} links on a base URL of ${base.length} characters`);
  }
  const recent = references.length > FEW_REFERENCES ? new Array<string | undefined>(RECENT_SLOTS) : undefined;
  const encodesQueries = !UTF8_QUERIES.has(charset);
  const links = new Set<string>();
  for (const each of references) {
    const written = textOf(each, markup);
    if (recent !== undefined) {
      const slot = slotOf(written);
      if (recent[slot] === written) continue;
      recent[slot] = written;
    }
    const reference = keepRoutes ? written : withoutFragment(written);
    const url = resolver.canonical(encodesQueries ? withEncodedQuery(reference, charset) : reference);
    if (url !== undefined && links.add(url).size > MAX_LINKS) {
      throw new TooManyLinksError(`the page has more than ${MAX_LINKS} distinct links`);
    }
  }
  return [...links];
}
