// From a URL to its file in a mirror, and from one file to another.

/** The file that a URL leads to, and the fragment that a redirect on the way gave. */
export interface Target {
  name: string;
  fragment?: string | undefined;
}

/** By canonical URL. Each thread that rewrites files gets a copy. */
export interface FileMap {
  names: Map<string, string>;
  /** The files that stay from an earlier export, in place of what their URLs gave this time. */
  held: Map<string, string>;
  /** Redirects, and duplicates that share another URL's file. */
  onward: Map<string, { url: string; fragment?: string | undefined }>;
}

const MAX_HOPS = 30;

/** Follows redirects. Undefined where the canonical URL, as it is spelt, leads to nothing that is saved. */
export function targetIn({ names, held, onward }: FileMap, url: string): Target | undefined {
  let at = url;
  let fragment: string | undefined;
  for (let hops = 0; hops < MAX_HOPS; hops++) {
    const name = names.get(at) ?? held.get(at);
    if (name !== undefined) return { name, fragment };
    const next = onward.get(at);
    if (next === undefined) break;
    at = next.url;
    fragment = next.fragment ?? fragment;
  }
  return undefined;
}

/** The reference from one file of the mirror to another. It needs no escapes in HTML or CSS. */
export function relativeUrl(from: string, to: string): string {
  let shared = 0;
  for (let at = 0; at < from.length && from[at] === to[at]; at++) if (from[at] === '/') shared = at + 1;
  let up = '';
  for (let at = from.indexOf('/', shared); at !== -1; at = from.indexOf('/', at + 1)) up += '../';
  return up + to.slice(shared).replace(/[^\w./~-]+/gu, percentEncode);
}

export function percentEncode(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
}
