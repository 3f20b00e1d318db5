// The tables `pages` and `items`. Their columns are known only after the last record, so the records wait on disk.
import type { CrawlRecord } from '../../../../operators/types/record.js';
import type { Audit } from '../../../html/audit.js';
import { type Database, MAX_COLUMNS } from '../../../sqlite/database.js';
import { createTable, nameKey, type SqlType, widen } from '../../../sqlite/table.js';
import { dataRowTest } from '../../crawl-items.js';
import {
  beforeColumn,
  CHANGE,
  type Column,
  distinctNames,
  FIXED,
  fieldColumns,
  itemRows,
  namedItems,
  OCCASIONAL,
  plain,
  selectedColumns,
  valueColumn,
} from '../columns.js';
import type { ItemNews } from '../item-news.js';
import type { ExportJob } from '../job.js';
import type { LinkCounts, LinkGraph } from './link-graph.js';
import type { ExportedPage, TableWriter } from './table-writer.js';

type AuditedRecord = CrawlRecord & Partial<Omit<Audit, 'links'> & LinkCounts & { noindex: boolean }>;

const AUDIT: Column[] = (['description', 'h1', 'canonical', 'noindex', 'inlinks', 'clicks'] as const).map((name) => ({
  name,
  read: (record: AuditedRecord) => record[name],
}));
const INTEGERS = new Set(['status', 'bytes', 'depth', 'tries', 'durationMs', 'asset', 'noindex', 'inlinks', 'clicks']);
/** Leaves room for the columns that are not from the data. */
const MAX_VALUE_COLUMNS = MAX_COLUMNS - 100;

export function recordTables(
  database: Database,
  job: ExportJob,
  graph: LinkGraph,
  news: ItemNews | undefined,
): TableWriter {
  database.exec('CREATE TABLE scratch.records (id INTEGER PRIMARY KEY, key TEXT, json TEXT)');
  const last = [...fieldColumns(job.settings.fields.filter((field) => field !== 'chunks')), ...OCCASIONAL.map(plain)];
  const pages = new Layout('pages', 'data', [...FIXED, ...AUDIT], last);
  const items = new Layout('items', 'item', news ? [plain('url'), CHANGE] : [plain('url')], [], news !== undefined);
  const isDataRow = dataRowTest(job.settings, job.taken);
  const itemsOf = (record: CrawlRecord): object[] => (isDataRow(record) ? [record.data ?? {}] : itemRows(record, news));
  return {
    add({ key, record, audit, content }: ExportedPage): void {
      pages.note(record.data ?? {});
      for (const item of isDataRow(record) ? itemsOf(record) : namedItems(record, news !== undefined)) items.note(item);
      const json = JSON.stringify({
        ...record,
        chunks: undefined,
        ...(audit && { ...audit, links: record.links, noindex: content?.noindex }),
      });
      database.run('INSERT INTO records (key, json) VALUES (?, ?)', [key, json]);
    },
    *finish(): Generator<void> {
      const selected = selectedColumns(job);
      (selected.areItems ? items : pages).note(Object.fromEntries(selected.names.map((name) => [name, null])));
      for (const name of news?.names ?? []) items.note({ [name]: null });
      const addPage = pages.create(database, job, ['url', 'title']);
      const addItem = items.create(database, job, ['url']);
      for (let id = 1; ; id++) {
        const row = database.get<{ key: string; json: string }>('SELECT key, json FROM records WHERE id = ?', [id]);
        if (row === undefined) return;
        const record: AuditedRecord = Object.assign(JSON.parse(row.json), graph.countsOf(row.key));
        yield addPage(record, record.data ?? {});
        for (const item of itemsOf(record)) yield addItem(record, item);
      }
    },
  };
}

/** A table's columns: some that are known, and between them one for each name in the values. */
class Layout {
  readonly #table: string;
  readonly #prefix: 'data' | 'item';
  readonly #before: Column[];
  readonly #after: Column[];
  readonly #types = new Map<string, SqlType | undefined>();
  /** Whether each name has a second column, for its earlier value. */
  readonly #hasEarlier: boolean;
  #overflows = false;

  constructor(table: string, prefix: 'data' | 'item', before: Column[], after: Column[], hasEarlier = false) {
    this.#hasEarlier = hasEarlier;
    this.#table = table;
    this.#prefix = prefix;
    this.#before = before;
    this.#after = after;
  }

  note(values: object): void {
    const types = this.#types;
    const room = MAX_VALUE_COLUMNS / (this.#hasEarlier ? 2 : 1);
    for (const [name, value] of Object.entries(values)) {
      if (types.size < room || types.has(name)) types.set(name, widen(types.get(name), value));
      else this.#overflows = true;
    }
  }

  /** Creates the table, and returns the function that adds a row. */
  create(database: Database, job: ExportJob, indexed: string[]): (record: CrawlRecord, values: object) => void {
    const named = [...this.#types.keys()].map((name) => valueColumn(name, this.#prefix));
    const earlier = new Map(this.#hasEarlier ? named.map((column) => [beforeColumn(column.name), column]) : []);
    const columns = [...this.#before, ...named, ...earlier.keys(), ...this.#after];
    if (this.#overflows) columns.push({ name: 'overflow', read: (_, values) => this.#overflowOf(values ?? {}) });
    const names = distinctNames(columns, nameKey);
    const typed = columns.map((column, i): [string, SqlType] => [
      names[i] as string,
      this.#typeOf(earlier.get(column) ?? column),
    ]);
    const insert = createTable(database, this.#table, typed, indexed);
    if (this.#overflows) {
      job.warn(`The table ${this.#table} has more names than SQLite has columns. The rest are JSON in "overflow".`);
    }
    return (record, values): void => insert(columns.map(({ read }) => read(record, values)));
  }

  #typeOf({ name, prefix }: Column): SqlType {
    if (prefix === undefined) return INTEGERS.has(name) ? 'INTEGER' : 'TEXT';
    if (prefix === 'product') return name === 'price' ? 'REAL' : 'TEXT';
    const type = this.#types.get(name) ?? 'TEXT';
    // Prices that happen to be whole must not be divided as integers.
    return type === 'INTEGER' && /price/i.test(name) ? 'REAL' : type;
  }

  #overflowOf(values: object): object | undefined {
    const rest = Object.entries(values).filter(([name]) => !this.#types.has(name));
    return rest.length > 0 ? Object.fromEntries(rest) : undefined;
  }
}
