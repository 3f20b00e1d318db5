import type { CrawlRecord } from '../../../operators/types/record.js';
import { ListFinder } from '../../lists/list-finder.js';
import { type ExportSettings, SelectorWatch } from '../../options/content.js';
import type { FoundList } from '../../options/summary.js';
import { findEntry } from '../../rows/read.js';
import type { RecordRow, State } from '../../rows/schema.js';
import type { Store, StoreReader } from '../../store/store.js';
import { formatAmount, formatCount } from '../../text/units.js';
import type { CrawlSelectors } from '../crawl-items.js';
import { type KeyedRow, type RereadPage, readRows, reread } from '../reread.js';
import { isSelected, keepsRoutes, startOf } from '../saved-crawl.js';
import type { Format, FormatName } from './formats.js';
import type { Output } from './output.js';

/** How far a pass over the store has got, in visits. Some formats make two passes. */
export interface ExportProgress {
  done: number;
  total: number;
}

export interface ExportResult {
  /** How many records the format was given. */
  records: number;
  /** How many files it wrote, if it makes a folder. */
  files?: number;
  /** Sentences that say what was written and what was left out. */
  notes: string[];
  /** Sentences about damage to the store, missing bodies, and selectors that matched on no page. */
  warnings: string[];
  /** What `each: 'auto'` found. */
  lists?: FoundList[] | undefined;
  /** Why files of a folder were kept as they were, if the site seemed to be in trouble. */
  outage?: string;
}

interface Parts {
  store: Store;
  state: State;
  settings: ExportSettings;
  taken: CrawlSelectors;
  format: Format & { gzip: boolean };
  output: Output;
  onProgress: ((progress: ExportProgress) => void) | null | undefined;
}

/** How a format narrows or changes a pass over the pages. */
export interface Pass {
  takes?: (row: RecordRow) => boolean;
  /** For a second pass, which must not run the stages again. */
  skipsStages?: boolean;
  /** Fields that the format will read from each page's content, so that other threads can work them out ahead. */
  prepares?: readonly string[];
  /** False for a pass that needs only the records. */
  withBodies?: boolean;
}

const PROGRESS_EVERY_MS = 100;

/** What a format is given: the records that the options select, and where to write them. */
export class ExportJob {
  readonly store: StoreReader;
  readonly state: State;
  readonly settings: ExportSettings;
  /** What the crawl itself selected. */
  readonly taken: CrawlSelectors;
  readonly format: FormatName;
  readonly output: Output;
  readonly gzip: boolean;
  readonly #parts: Parts;
  readonly #result: ExportResult = { records: 0, notes: [], warnings: [] };
  readonly #selectors: SelectorWatch;
  readonly #lists: ListFinder | undefined;
  #missing = { count: 0, example: '' };
  #nextProgressAt = 0;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.store = parts.store;
    this.state = parts.state;
    this.settings = parts.settings;
    this.taken = parts.taken;
    this.format = parts.format.name;
    this.output = parts.output;
    this.gzip = parts.format.gzip;
    const { settings, format } = parts;
    const readsText =
      format.name === 'markdown' ||
      settings.keywords.length > 0 ||
      settings.fields.some((field) => field === 'text' || field === 'markdown');
    this.#lists = ListFinder.for(settings, parts.store);
    this.#selectors = new SelectorWatch({ ...settings, content: readsText ? settings.content : undefined });
  }

  /** The selected rows as they are stored, which is quick. */
  rows(): AsyncIterable<KeyedRow[]> {
    return readRows(this.store, { after: startOf(this.state, this.settings), takes: (row) => this.#takes(row) });
  }

  /** The records, with what the content options add. */
  async *records(): AsyncGenerator<CrawlRecord[]> {
    for await (const batch of this.#batches({ withBodies: false }, this.settings.fields))
      yield batch.map(({ record }) => record);
  }

  /** The same, each with its page. `prepares` names what else the format will read from the content. */
  async *recordsWithContent(prepares: string[]): AsyncGenerator<RereadPage> {
    const { fields } = this.settings;
    for await (const batch of this.#batches({ prepares: [...fields, ...prepares] }, fields)) yield* batch;
  }

  /** The same, with their headers and bodies, and without `fields`. */
  async *pages(pass: Pass = {}): AsyncGenerator<RereadPage> {
    const skipsStages = pass.prepares === undefined && this.settings.stages.length === 0;
    for await (const batch of this.#batches({ skipsStages, ...pass }, [])) yield* batch;
  }

  /** Whether a page is a root, or where one redirects to. The pages of a sitemap are at depth 0 too. */
  async isRoot({ url, parent, depth, asset }: CrawlRecord): Promise<boolean> {
    if (depth > 0 || asset) return false;
    return parent === null || (await findEntry(this.store, url))?.entry.root !== undefined;
  }

  /** Says what a folder now holds. `leftOut` counts pages by the words that follow their number. */
  noteFiles(files: number, leftOut: Record<string, number> = {}): void {
    const kinds = Object.entries(leftOut).flatMap(([why, count]) =>
      count > 0 ? `${formatAmount(count, 'page')} ${why}` : [],
    );
    const rest = kinds.length > 0 ? `, leaving out ${kinds.join(' and ')}` : '';
    this.#result.files = files;
    this.note(`Wrote ${formatAmount(files, 'file')} to ${this.output}${rest}.`);
  }

  note(sentence: string): void {
    this.#result.notes.push(sentence);
  }

  warn(sentence: string): void {
    this.#result.warnings.push(sentence);
  }

  noteOutage(cause: string): void {
    this.#result.outage ??= cause;
  }

  finish(): ExportResult {
    const { damage } = this.#parts.store;
    if (damage !== undefined) this.warn(damage.message);
    const { count, example } = this.#missing;
    if (count > 0) {
      const which =
        count === 1 ? `The body of ${example} is` : `${formatCount(count)} bodies, such as that of ${example}, are`;
      this.warn(`${which} missing from the store. Run the crawl again to fetch what is missing.`);
    }
    this.#result.warnings.push(...this.#selectors.notes());
    if (this.#lists !== undefined) this.#result.lists = this.#lists.found;
    return this.#result;
  }

  async *#batches(
    { takes, skipsStages, prepares, withBodies = true }: Pass,
    fields: ExportSettings['fields'],
  ): AsyncGenerator<RereadPage[]> {
    this.#result.records = 0;
    this.#missing = { count: 0, example: '' };
    const settings = { ...this.settings, fields };
    const batches = reread(this.store, {
      settings,
      work: { ...settings, fields: prepares ?? fields },
      keepRoutes: keepsRoutes(this.state),
      withBodies,
      lists: this.#lists,
      after: startOf(this.state, settings),
      takes: (row) => this.#takes(row) && (takes?.(row) ?? true),
      skipsStages: (row) => skipsStages || this.#servesPages(row),
      sawPage: ({ key, record, content, isBodyMissing }) => {
        if (content !== undefined) this.#selectors.saw(content);
        if (isBodyMissing && this.#missing.count++ === 0) this.#missing.example = record.url;
        this.#showProgress(Number.parseInt(key, 36));
      },
    });
    for await (const batch of batches) {
      this.#result.records += batch.length;
      yield batch;
    }
  }

  #takes(row: RecordRow): boolean {
    return isSelected(row, this.#servesPages(row) ? { ...this.settings, include: [] } : this.settings);
  }

  /** Options that pick pages must not cost a mirror or an archive what those pages need. */
  #servesPages({ record }: RecordRow): boolean {
    return this.#parts.format.needsAssets === true && (record.asset === true || record.outcome === 'redirect');
  }

  #showProgress(done: number): void {
    const { onProgress } = this.#parts;
    if (!onProgress || performance.now() < this.#nextProgressAt) return;
    this.#nextProgressAt = performance.now() + PROGRESS_EVERY_MS;
    onProgress({ done, total: this.state.lastId });
  }
}
