// RFC 9309 allows no digits in a token, but real crawlers have them.
const TOKEN = /^[\w-]+/;
const BROWSER_PRODUCT = /^(?:mozilla|applewebkit|gecko|chrome|safari|firefox|version|mobile|edg|opr)$/;

/** The name in a `User-agent:` line, in lower case and without its version: `*`, `mybot`, or empty. */
export function tokenOfLine(value: string): string {
  return /^\*(?:[ \t]|$)/.test(value) ? '*' : (TOKEN.exec(value)?.[0].toLowerCase() ?? '');
}

/** The crawler's own name in a User-Agent header, which often hides among a browser's. */
export function tokenOfHeader(userAgent: string): string | undefined {
  const compatible = /\bcompatible; *([^;)]+)/i.exec(userAgent)?.[1];
  const products = compatible === undefined ? userAgent.replace(/\([^()]*\)/g, ' ').split(' ') : [compatible];
  return products.map(tokenOfLine).find((token) => TOKEN.test(token) && !BROWSER_PRODUCT.test(token));
}
