import { canonicalUrl } from '../url/canonical.js';
import { originOf } from '../url/parts.js';
import { detach } from './strings.js';

const MAX_BYTES = 8 * 2 ** 20;
const BYTES_PER_ENTRY = 100;

/** From a reference to its canonical URL, or to '' where it is not a web link. */
type Table = Map<string, string>;

const tables = new Map<string, Table>();
let bytes = 0;

function tableFor(prefix: string): Table {
  let table = tables.get(prefix);
  if (table === undefined) {
    table = new Map();
    tables.set(prefix, table);
    spend(prefix.length);
  }
  return table;
}

function spend(characters: number): void {
  bytes += characters + BYTES_PER_ENTRY;
  if (bytes <= MAX_BYTES) return;
  // The page being read still holds its tables.
  for (const table of tables.values()) table.clear();
  tables.clear();
  bytes = 0;
}

// These keep the base's path: nothing at all, a query or a fragment, perhaps after white space or a bare scheme.
const KEEPS_PATH = /^(?:[^!-\uffff]|[?#]|$|[a-z\t\n\r]+:(?!\/))/i;

function ignoresPath(reference: string): boolean {
  const first = reference[0];
  return first === '/' || (first === 'h' && (reference.startsWith('https://') || reference.startsWith('http://')));
}

/** `canonicalUrl` for one base, behind a bounded cache that pages share: most links repeat within a site. */
export class CachedLinks {
  readonly #base: string;
  readonly #keepRoutes: boolean;
  readonly #ofPage: Table = new Map();
  readonly #ofFolder: Table;
  readonly #ofOrigin: Table;

  constructor(base: string, keepRoutes: boolean) {
    this.#base = base;
    this.#keepRoutes = keepRoutes;
    const pathEnd = base.search(/[?#]|$/);
    this.#ofFolder = tableFor(`${keepRoutes} ${base.slice(0, base.lastIndexOf('/', pathEnd) + 1)}`);
    this.#ofOrigin = tableFor(`${keepRoutes} ${originOf(base)}/`);
  }

  /** '' where the reference is not an http or https link. */
  canonical(reference: string): string {
    const shared = ignoresPath(reference) ? this.#ofOrigin : this.#ofFolder;
    return shared.get(reference) ?? this.#ofPage.get(reference) ?? this.#parse(reference, shared);
  }

  #parse(reference: string, shared: Table): string {
    const url = canonicalUrl(reference, this.#base, this.#keepRoutes) ?? '';
    if (KEEPS_PATH.test(reference)) this.#ofPage.set(reference, url);
    else {
      shared.set(detach(reference), url);
      spend(reference.length + url.length);
    }
    return url;
  }
}
