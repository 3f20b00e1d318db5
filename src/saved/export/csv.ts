import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Options, stringify } from 'csv-stringify/sync';
import { parseRule } from '../../../operators/select.js';
import type { CrawlRecord } from '../../../operators/types/record.js';
import { toLine, unicodeEscape } from '../../text/escape.js';
import { dataRowTest } from '../crawl-items.js';
import type { ExportJob } from './job.js';
import { inChunks, writeChunks } from './output.js';

type Batches = AsyncIterable<CrawlRecord[]>;
type Column = [header: string, valueOf: (record: CrawlRecord, values: unknown) => unknown];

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

const plain = (key: keyof CrawlRecord): Column => [key, (record): unknown => record[key]];

const FIXED: Column[] = [
  ...(['url', 'outcome', 'status', 'title', 'contentType', 'charset', 'bytes', 'depth', 'parent'] as const).map(plain),
  ['location', (record): unknown => (record.outcome === 'redirect' ? record.location : undefined)],
  ['error', (record): unknown => (record.outcome === 'failed' ? record.error.code : undefined)],
  ['errorMessage', (record): unknown => (record.outcome === 'failed' ? record.error.message : undefined)],
  ...(['tries', 'fetchedAt', 'durationMs', 'change'] as const).map(plain),
];
/** These come last, and only where some record has them. */
const OCCASIONAL = ['method', 'duplicateOf', 'asset', 'context'] as const;

/** The header comes first, so the names of the columns take a pass of their own. */
export async function write(job: ExportJob): Promise<void> {
  const table = new Table(job);
  // A stream may well end on a terminal, also through a pipe.
  const escapesControls = typeof job.output !== 'string';
  const writeRows = (batches: Batches): Promise<void> =>
    writeChunks(table.chunks(batches, escapesControls), job.output, job.gzip);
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
  readonly #fields: Column[];
  readonly #dataNames = new Set<string>();
  readonly #itemNames = new Set<string>();
  readonly #occasional = new Set<keyof CrawlRecord>();
  readonly #selectedNames: string[];
  readonly #selectsItems: boolean;
  readonly #dialect: Options;
  readonly #isDataRow: (record: CrawlRecord) => boolean;
  #hasItems: boolean;

  constructor({ settings, taken, format }: ExportJob) {
    this.#dialect = format === 'tsv' ? TSV : CSV;
    // A crawl that found no item still has its columns.
    const keepsItems = taken.each !== undefined && settings.each === undefined && !settings.hasUserStages;
    const { fields } = settings;
    const each = keepsItems ? taken.each : settings.each;
    const selectedNames = keepsItems ? taken.select.map((rule) => parseRule(rule).name) : settings.selectedNames;
    this.#isDataRow = dataRowTest(settings, taken);
    this.#fields = fields.map(plain);
    this.#selectsItems = each !== undefined;
    this.#hasItems = this.#selectsItems;
    this.#selectedNames = selectedNames;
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
    const lines = (rows: unknown[][]): string => {
      const text = stringify(
        rows.map((values) => values.map(cell)),
        this.#dialect,
      );
      return escapesControls ? text.replace(TERMINAL_CONTROLS, unicodeEscape) : text;
    };
    const linesOf = (record: CrawlRecord): string => {
      const rows = this.#hasItems && !this.#isDataRow(record) ? (record.items ?? []).map(valuesOf) : [record.data];
      return lines(rows.map((values) => columns.map(([, read]) => read(record, values))));
    };
    return inChunks(batches, linesOf, BYTE_ORDER_MARK + lines([columns.map(([header]) => header)]));
  }

  #columns(): Column[] {
    for (const name of this.#selectedNames) (this.#selectsItems ? this.#itemNames : this.#dataNames).add(name);
    const occasional = OCCASIONAL.filter((name) => this.#occasional.has(name)).map(plain);
    const [before, after] = this.#hasItems ? [[plain('url')], this.#fields] : [FIXED, [...this.#fields, ...occasional]];
    const [names, prefix] = this.#hasItems ? [this.#itemNames, 'item'] : [this.#dataNames, 'data'];
    return [...before, ...namedColumns(names, prefix, [...before, ...after]), ...after];
  }
}

/** An item that is no object has one column. */
function valuesOf(item: unknown): object {
  return typeof item === 'object' && item !== null && !Array.isArray(item) ? item : { value: item };
}

/** A name that another column has becomes `PREFIX.NAME`. */
function namedColumns(names: Set<string>, prefix: string, others: Column[]): Column[] {
  const reserved = new Set(others.map(([header]) => header));
  return [...names].map((name) => {
    let header = name;
    while (reserved.has(header) || (header !== name && names.has(header))) header = `${prefix}.${header}`;
    reserved.add(header);
    return [
      header,
      (_, values): unknown => (values && Object.hasOwn(values, name) ? Reflect.get(values, name) : undefined),
    ];
  });
}

function cell(value: unknown): string {
  if (value === undefined || value === null) return '';
  if (typeof value !== 'string') return JSON.stringify(value);
  return FORMULA.test(value) && !PLAIN_NUMBER.test(value) ? `'${value}` : value;
}
