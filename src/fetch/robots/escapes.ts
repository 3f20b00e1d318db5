const UNSAFE = /[^\w\-.~:/?[\]@!$&'()*+,;=]/;
const ESCAPE_OR_UNSAFE = /%[\da-f]{2}|[^\w\-.~:/?[\]@!$&'()*+,;=%]/gi;
// Escaping one of these changes what a URL means.
const DELIMITERS = '/?&=';

/** One spelling for the many that a path can have: `%7e` becomes `~`, and the bytes of `é` become `%C3%A9`. */
export function normalizeEscapes(bytes: string): string {
  return UNSAFE.test(bytes) ? bytes.replace(ESCAPE_OR_UNSAFE, respell) : bytes;
}

/** In a query, slashes and question marks delimit nothing, so that `?to=%2Fa` is `?to=/a`. */
export function unescapeQuery(normalized: string): string {
  const query = normalized.indexOf('?');
  if (query === -1 || !normalized.includes('%', query)) return normalized;
  return normalized.slice(0, query) + normalized.slice(query).replace(/%[23]F/gi, decodeURIComponent);
}

function respell(found: string): string {
  const byte = found.length === 1 ? found.charCodeAt(0) : Number.parseInt(found.slice(1), 16);
  const character = String.fromCharCode(byte);
  if (!UNSAFE.test(character) && !DELIMITERS.includes(character)) return character;
  return `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
}
