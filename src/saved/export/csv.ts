import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Options, stringify } from 'csv-stringify/sync';
import type { CrawlRecord } from '../../../operators/types/record.js';
import { toLine, unicodeEscape } from '../../text/escape.js';
import { formatAmount, formatCount } from '../../text/units.js';
import { dataRowTest } from '../crawl-items.js';
import {
  type Column,
  distinctNames,
  FIXED,
  fieldColumns,
  OCCASIONAL,
  plain,
  selectedColumns,
  valueColumn,
  valuesOf,
} from './columns.js';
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

/** The header comes first, so the names of the columns take a pass of their own. */
export async function write(job: ExportJob): Promise<void> {
  const table = new Table(job);
  // A stream may well end on a terminal, also through a pipe.
  const escapesControls = typeof job.output !== 'string';
  const writeRows = async (batches: Batches): Promise<void> => {
    await writeChunks(table.chunks(batches, escapesControls), job.output, job.gzip);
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
  #hasItems: boolean;

  constructor(job: ExportJob) {
    const { settings, taken, format } = job;
    this.#dialect = format === 'tsv' ? TSV : CSV;
    const { names, areItems } = selectedColumns(job);
    this.#isDataRow = dataRowTest(settings, taken);
    this.#fields = fieldColumns(settings.fields);
    this.#selectsItems = areItems;
    this.#hasItems = this.#selectsItems;
    this.#selectedNames = names;
  }

  noteColumns(record: CrawlRecord): void {
    for (const name in record.data) this.#dataNames.add(name);
    if (this.#isDataRow(record)) for (const name in record.data) this.#itemNames.add(name);
    for (const name of OCCASIONAL) if (record[name] !== undefined) this.#occasional.add(name);
    for (const item of record.items ?? []) {
      this.#hasItems = true;
      for (const name in valuesOf(item)) this.#itemNames.add(name);
    }
  }

  chunks(batches: Batches, escapesControls: boolean): AsyncIterable<string> {
    const columns = this.#columns();
    const lines = (rows: string[][]): string => {
      const text = stringify(rows, this.#dialect);
      return escapesControls ? text.replace(TERMINAL_CONTROLS, unicodeEscape) : text;
    };
    const linesOf = (record: CrawlRecord): string => {
      const rows = this.#hasItems && !this.#isDataRow(record) ? (record.items ?? []).map(valuesOf) : [record.data];
      const cells = rows.map((values) => columns.map(({ read }) => cell(read(record, values))));
      for (const row of cells) {
        for (const text of row) {
          if (text.length > MAX_EXCEL_CELL && this.longCells.count++ === 0) this.longCells.example = record.url;
        }
      }
      return lines(cells);
    };
    return inChunks(batches, linesOf, BYTE_ORDER_MARK + lines([distinctNames(columns).map(cell)]));
  }

  #columns(): Column[] {
    for (const name of this.#selectedNames) (this.#selectsItems ? this.#itemNames : this.#dataNames).add(name);
    const occasional = OCCASIONAL.filter((name) => this.#occasional.has(name)).map(plain);
    const [before, after] = this.#hasItems ? [[plain('url')], this.#fields] : [FIXED, [...this.#fields, ...occasional]];
    const names = this.#hasItems ? this.#itemNames : this.#dataNames;
    return [...before, ...[...names].map((name) => valueColumn(name, this.#hasItems ? 'item' : 'data')), ...after];
  }
}

function cell(value: unknown): string {
  if (value === undefined || value === null) return '';
  if (typeof value !== 'string') return JSON.stringify(value);
  return FORMULA.test(value) && !PLAIN_NUMBER.test(value) ? `'${value}` : value;
}
