import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Options, stringify } from 'csv-stringify/sync';
import type { CrawlRecord } from '../../../operators/types/record.js';
import { buildDatabase } from '../../sqlite/database.js';
import { toLine, unicodeEscape } from '../../text/escape.js';
import { formatAmount, formatCount } from '../../text/units.js';
import { dataRowTest } from '../crawl-items.js';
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
} from './columns.js';
import { ItemNews } from './item-news.js';
import type { ExportJob } from './job.js';
import { inChunks, writeChunks } from './output.js';

type Batches = AsyncIterable<CrawlRecord[]>;

// Without it, Excel reads the file in the system's legacy code page.
const BYTE_ORDER_MARK = '\uFEFF';
// csv-stringify's own guard misses a sign after white space, which some spreadsheets skip.
const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const PLAIN_NUMBER = /^[-+][\d.,]*\d(?:e[-+]?\d+)?%?$/i;
const TERMINAL_CONTROLS = /\r(?!\n)|[^\P{Cc}\t\n\r]/gu;
// A spreadsheet set to split at another delimiter must not find a formula in the middle of a cell.
const CSV: Options = { record_delimiter: '\r\n', quoted_match: /[\r\n\t;]/ };
// Tools such as `cut` read no quotes, so a comma or a semicolon is quoted only before a formula's sign.
const TSV: Options = { ...CSV, delimiter: '\t', quoted_match: /[\r\n]|[,;]\s*[=+\-@＝＋－＠]/ };

const MAX_EXCEL_CELL = 32_767;

export function write(job: ExportJob): Promise<void> {
  if (!job.settings.changed) return writeTable(job, new Table(job, undefined));
  return buildDatabase(
    async (database) => writeTable(job, new Table(job, await ItemNews.read(database, job))),
    async () => {},
  );
}

/** The header comes first, so the names of the columns take a pass of their own. */
async function writeTable(job: ExportJob, table: Table): Promise<void> {
  const isStream = typeof job.output !== 'string';
  const writeRows = async (batches: Batches): Promise<void> => {
    await writeChunks(table.chunks(batches, isStream), job.output, job.gzip);
    const { count, example } = table.longCells;
    if (count === 0) return;
    job.warn(
      `Excel takes ${formatCount(MAX_EXCEL_CELL)} characters in a cell, and the output has ` +
        `${formatAmount(count, 'longer cell')}, first for ${example}. Nothing was cut. SQLite and JSONL have no such limit.`,
    );
  };
  if (job.settings.stages.length === 0) {
    for await (const rows of job.rows()) for (const { row } of rows) table.noteColumns(row.record);
    return writeRows(job.records());
  }
  // Stages may be slow or keep state, so they run once, and their records wait in a file.
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'rxcrawl-csv-'));
  const spool = path.join(folder, 'records.jsonl');
  try {
    const lines = inChunks(job.records(), (record) => {
      table.noteColumns(record);
      return toLine(record);
    });
    await pipeline(lines, fs.createWriteStream(spool));
    await writeRows(recordsIn(spool));
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

async function* recordsIn(file: string): Batches {
  let rest = '';
  for await (const text of fs.createReadStream(file, 'utf8')) {
    const lines = (text as string).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    yield lines.map((line) => JSON.parse(line));
  }
}

/** A row for each record or, once any record has items, for each item. */
class Table {
  readonly longCells = { count: 0, example: '' };
  readonly #fields: Column[];
  readonly #dataNames = new Set<string>();
  readonly #itemNames = new Set<string>();
  readonly #occasional = new Set<keyof CrawlRecord>();
  readonly #selectedNames: string[];
  readonly #selectsItems: boolean;
  readonly #dialect: Options;
  readonly #isDataRow: (record: CrawlRecord) => boolean;
  readonly #news: ItemNews | undefined;
  #hasItems: boolean;

  constructor(job: ExportJob, news: ItemNews | undefined) {
    this.#news = news;
    const { settings, taken, format } = job;
    this.#dialect = format === 'tsv' ? TSV : CSV;
    const { names, areItems } = selectedColumns(job);
    this.#isDataRow = dataRowTest(settings, taken);
    this.#fields = fieldColumns(settings.fields);
    this.#selectsItems = areItems;
    for (const name of news?.names ?? []) this.#itemNames.add(name);
    this.#hasItems = this.#selectsItems || this.#itemNames.size > 0;
    this.#selectedNames = names;
  }

  noteColumns(record: CrawlRecord): void {
    for (const name in record.data) this.#dataNames.add(name);
    if (this.#isDataRow(record)) for (const name in record.data) this.#itemNames.add(name);
    for (const name of OCCASIONAL) if (record[name] !== undefined) this.#occasional.add(name);
    for (const item of namedItems(record, this.#news !== undefined)) {
      this.#hasItems = true;
      for (const name in item) this.#itemNames.add(name);
    }
  }

  chunks(batches: Batches, isStream: boolean): AsyncIterable<string> {
    const columns = this.#columns();
    const lines = (rows: string[][]): string => {
      const text = stringify(rows, this.#dialect);
      // A stream may well end on a terminal, also through a pipe.
      return isStream ? text.replace(TERMINAL_CONTROLS, unicodeEscape) : text;
    };
    const linesOf = (record: CrawlRecord): string => {
      const rows = this.#hasItems && !this.#isDataRow(record) ? itemRows(record, this.#news) : [record.data];
      const cells = rows.map((values) => columns.map(({ read }) => cell(read(record, values))));
      for (const row of cells) {
        for (const text of row) {
          if (text.length > MAX_EXCEL_CELL && this.longCells.count++ === 0) this.longCells.example = record.url;
        }
      }
      return lines(cells);
    };
    const header = BYTE_ORDER_MARK + lines([distinctNames(columns).map(cell)]);
    // With no news a stream gets nothing, so that cron mails nothing.
    return isStream && this.#news ? withHeader(header, inChunks(batches, linesOf)) : inChunks(batches, linesOf, header);
  }

  #columns(): Column[] {
    for (const name of this.#selectedNames) (this.#selectsItems ? this.#itemNames : this.#dataNames).add(name);
    const occasional = OCCASIONAL.filter((name) => this.#occasional.has(name)).map(plain);
    const [before, after] = this.#hasItems ? [[plain('url')], this.#fields] : [FIXED, [...this.#fields, ...occasional]];
    const names = this.#hasItems ? this.#itemNames : this.#dataNames;
    const values = [...names].map((name) => valueColumn(name, this.#hasItems ? 'item' : 'data'));
    if (this.#hasItems && this.#news) return [...before, CHANGE, ...values, ...[...names].map(beforeColumn), ...after];
    return [...before, ...values, ...after];
  }
}

/** Puts the header before the first chunk, if there is any. */
async function* withHeader(header: string, chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let start = header;
  for await (const chunk of chunks) {
    yield start + chunk;
    start = '';
  }
}

function cell(value: unknown): string {
  if (value === undefined || value === null) return '';
  if (typeof value !== 'string') return JSON.stringify(value);
  return FORMULA.test(value) && !PLAIN_NUMBER.test(value) ? `'${value}` : value;
}
