import { LRUCache } from 'lru-cache';
import type { CrawlRecord } from '../../../../operators/types/record.js';
import { findEntry } from '../../../frontier/commit/spellings.js';
import type { RecordRow } from '../../../rows/schema.js';
import { canonicalUrl } from '../../../url/canonical.js';
import { FingerprintMap } from '../../../url/fingerprint-map.js';
import type { RereadPage } from '../../reread.js';
import { splitForType, typeOf } from '../file-names.js';
import type { ExportJob } from '../job.js';
import type { ManagedFolder } from '../managed-folder.js';

/** The file that a URL leads to, and the fragment that a redirect on the way gave. */
export interface Target {
  name: string;
  fragment?: string | undefined;
}

export interface Start {
  record: CrawlRecord;
  name: string;
}

const MAX_STARTS = 1000;
const MAX_HOPS = 30;

/** Which file each saved URL has. This is the one part of a mirror whose memory grows with the site. */
export class Layout {
  /** Those of the pages, which a script inherits unless it declares its own. */
  readonly charsets: Set<string> = new Set();
  readonly #job: ExportJob;
  readonly #names = new Map<string, string>();
  /** The files that stay from an earlier export, in place of what their URLs gave this time. */
  readonly #held = new Map<string, string>();
  /** Redirects, and duplicates that share another URL's file. */
  readonly #onward = new Map<string, { url: string; fragment?: string | undefined }>();
  /** For each place and body, the index in `#urls` of the first URL to have them. */
  readonly #copies = new FingerprintMap();
  readonly #urls: string[] = [];
  readonly #spellings = new LRUCache<string, string>({ max: 10_000 });
  readonly #roots = new Map<string, Start>();
  #firstPage: Start | undefined;

  static async plan(job: ExportJob, folder: ManagedFolder): Promise<Layout> {
    const layout = new Layout(job);
    for await (const { url, name } of folder.heldFiles()) layout.#held.set(url, name);
    for await (const page of job.pages({ withBodies: false, takes: ({ record }) => record.method === undefined })) {
      await layout.#add(page, folder);
    }
    return layout;
  }

  private constructor(job: ExportJob) {
    this.#job = job;
  }

  /** The roots' pages or, if none of those is in the mirror, the first page that is. */
  get starts(): Start[] {
    return this.#roots.size > 0 || this.#firstPage === undefined ? [...this.#roots.values()] : [this.#firstPage];
  }

  ownFileOf({ record }: RecordRow): string | undefined {
    return record.method === undefined ? this.#names.get(record.url) : undefined;
  }

  /** Follows redirects. Undefined where the canonical URL, as it is spelt, leads to nothing that is saved. */
  targetOf(url: string): Target | undefined {
    let at = url;
    let fragment: string | undefined;
    for (let hops = 0; hops < MAX_HOPS; hops++) {
      const name = this.#names.get(at) ?? this.#held.get(at);
      if (name !== undefined) return { name, fragment };
      const next = this.#onward.get(at);
      if (next === undefined) break;
      at = next.url;
      fragment = next.fragment ?? fragment;
    }
    return undefined;
  }

  /** The same for a URL that the crawl may have fetched under another spelling, such as with a tracking parameter. */
  async targetOfSpelling(url: string): Promise<Target | undefined> {
    return this.targetOf(await this.#fetchedSpelling(url));
  }

  async #fetchedSpelling(url: string): Promise<string> {
    const fetched = this.#spellings.get(url) ?? (await findEntry(this.#job.store, url))?.key ?? url;
    this.#spellings.set(url, fetched);
    return fetched;
  }

  async #add({ key, row, record }: RereadPage, folder: ManagedFolder): Promise<void> {
    const { url, charset } = record;
    const held = this.#held.get(url);
    if (held !== undefined) return this.#noteStart({ record, name: held });
    if (record.outcome === 'redirect') {
      const location = URL.parse(record.location);
      // The entry knows where the crawl went on to, which `normalize` may have changed.
      const onward = (await findEntry(this.#job.store, url))?.entry.onward ?? canonicalUrl(record.location) ?? '';
      const fragment = onward.includes('#') ? undefined : location?.hash || undefined;
      this.#onward.set(url, { url: await this.#fetchedSpelling(onward), fragment });
      return;
    }
    if (!row.hasBody) return;
    const copy = `${placeOf(url)} ${row.body?.digest ?? key}`;
    const original = this.#copies.lower(copy, this.#urls.length)
      ? undefined
      : this.#urls[this.#copies.get(copy) as number];
    if (original === undefined) {
      this.#urls.push(url);
      this.#names.set(url, folder.claim(url, splitForType(typeOf(record))));
    } else this.#onward.set(url, { url: original });
    if (charset !== undefined) this.charsets.add(charset);
    await this.#noteStart({ record, name: this.#names.get(original ?? url) as string });
  }

  async #noteStart(start: Start): Promise<void> {
    const { record } = start;
    if (record.asset) return;
    this.#firstPage ??= start;
    const isNew = this.#roots.size < MAX_STARTS && !this.#roots.has(start.name);
    if (isNew && (await this.#job.isRoot(record))) this.#roots.set(start.name, start);
  }
}

/** Relative links mean the same from all URLs of one place. A duplicate elsewhere has other links, and so its own file. */
function placeOf(url: string): string {
  return url.replace(/\?.*/, '').replace(/\/index\.\w+$/, '/');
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
