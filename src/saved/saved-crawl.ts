import { defer, type Observable } from 'rxjs';
import type { CrawlRecord } from '../../operators/types/record.js';
import { rework } from '../fetch/rework.js';
import {
  type Entry,
  type HostRow,
  idKey,
  parseEntryKey,
  type RecordRow,
  type State,
} from '../frontier/state/schema.js';
import { readStoredPage } from '../frontier/state/stored-page.js';
import { readState } from '../frontier/state/transaction.js';
import { type ContentSettings, readContentSettings } from '../options/content.js';
import { OptionReader } from '../options/option-reader.js';
import { type ContentOptions, DEFAULTS } from '../options/options.js';
import { connect } from '../store/open.js';
import { scan } from '../store/scan.js';
import type { Store } from '../store/store.js';
import { parseRoot } from '../url/root.js';
import { reread } from './reread.js';
import type { SavedPage } from './saved-page.js';

/** What a crawl knows of a URL, visited or not. */
export interface UrlStatus {
  url: string;
  /** A record's outcome; or `queued`; or `skipped`, with a `reason`. */
  state: CrawlRecord['outcome'] | 'queued' | 'skipped';
  depth: number;
  parent?: string | null | undefined;
  status?: number | undefined;
  /** Why it was skipped, or its error's code. */
  reason?: string | undefined;
}

export interface HostStatus extends Pick<HostRow, 'pages' | 'failed' | 'bytes' | 'queued'> {
  host: string;
}

/** Opens a saved crawl for reading. `crawl` names it within a PostgreSQL database. */
export async function openStore(
  db: string,
  { crawl = DEFAULTS.crawl }: { crawl?: string | undefined } = {},
): Promise<SavedCrawl> {
  return new SavedCrawl(await connect({ db, crawl }, { log: {} }));
}

/** A saved crawl. Everything that it lists is read as it is asked for, in flat memory. */
export class SavedCrawl {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** The current record of each URL, in order of arrival. Iterating reads only as fast as the loop runs. */
  records(options: ContentOptions = {}): Observable<CrawlRecord> & AsyncIterable<CrawlRecord> {
    const batches = (): AsyncIterable<SavedPage[]> => this.batches(options, false);
    async function* each(): AsyncGenerator<CrawlRecord> {
      for await (const batch of batches()) for (const { record } of batch) yield record;
    }
    return Object.assign(defer(each), { [Symbol.asyncIterator]: each });
  }

  /** The same, each with its headers, its body and, for HTML, its content. */
  async *pages(options: ContentOptions = {}): AsyncGenerator<SavedPage> {
    for await (const batch of this.batches(options, true)) yield* batch;
  }

  /** Pages many at a time, which is faster. Without `withBodies`, only `record` is sure to be filled in. */
  async *batches(options: ContentOptions, withBodies: boolean): AsyncGenerator<SavedPage[]> {
    const settings = contentSettings(options);
    const keepRoutes = await this.#keepsRoutes();
    yield* reread(this.#store, { settings, keepRoutes, withBodies, takes: ({ hidden }) => hidden === undefined });
  }

  async page(url: string | URL, options: ContentOptions = {}): Promise<SavedPage | undefined> {
    const keepRoutes = await this.#keepsRoutes();
    const [json] = await this.#store.get('urls', [parseRoot(url, keepRoutes).url]);
    const { id }: Partial<Entry> = JSON.parse(json ?? '{}');
    const stored = id === undefined ? undefined : await readStoredPage(this.#store, id);
    return stored && rework(stored, { settings: contentSettings(options), keepRoutes });
  }

  /** The record of every visit that still stands, also of the pages that were dropped, with no content. */
  async *visits(): AsyncGenerator<CrawlRecord[]> {
    for await (const rows of scan(this.#store, 'records')) {
      const parsed = rows.map(([, json]): RecordRow => JSON.parse(json));
      yield parsed.filter(({ hidden }) => hidden !== 'refresh').map(({ record }) => record);
    }
  }

  /** Every URL that the crawl has met, in alphabetical order. */
  async *urls(): AsyncGenerator<UrlStatus> {
    for await (const rows of scan(this.#store, 'urls')) {
      const pages = rows.filter(([key]) => !parseEntryKey(key).sitemap);
      const entries = pages.map(([, json]): Entry => JSON.parse(json));
      const records = await this.#store.get(
        'records',
        entries.map(({ id = 0 }) => idKey(id)),
      );
      for (const [i, [url]] of pages.entries()) yield statusOf(url, entries[i] as Entry, records[i]);
    }
  }

  async *hosts(): AsyncGenerator<HostStatus> {
    for await (const rows of scan(this.#store, 'hosts')) {
      for (const [host, json] of rows) {
        const { pages, failed, bytes, queued }: HostRow = JSON.parse(json);
        yield { host, pages, failed, bytes, queued };
      }
    }
  }

  /** The totals, and the hosts that the last run gave up on. */
  async status(): Promise<Pick<State, 'totals' | 'unreachable'>> {
    const { totals, unreachable } = await readState(this.#store);
    return { totals, unreachable };
  }

  close(): Promise<void> {
    return this.#store.close();
  }

  async #keepsRoutes(): Promise<boolean> {
    return (await readState(this.#store)).fixed['--render'] === true;
  }
}

export function contentSettings(options: ContentOptions): ContentSettings {
  const read = new OptionReader(options);
  const settings = readContentSettings(read);
  read.refuseUnknown();
  return settings;
}

function statusOf(url: string, { state, depth, parent, reason }: Entry, json: string | undefined): UrlStatus {
  if (state === 'skipped' || state === 'queued') return { url, state, depth, parent, reason };
  if (json === undefined) return { url, state: 'redirect', depth, parent };
  const { record }: RecordRow = JSON.parse(json);
  const code = record.outcome === 'failed' ? record.error.code : undefined;
  return { url, state: record.outcome, depth, parent, status: record.status, reason: code };
}
