import { stringify } from 'csv-stringify/sync';
import type { CrawlRecord, Fields } from '../../../operators/types/record.js';

export interface CsvColumns {
  /** The keys of the records' `data`. */
  dataNames: string[];
  fields: (keyof Fields)[];
}

type Column = [header: string, valueOf: (record: CrawlRecord) => unknown];

const CHUNK_LENGTH = 64 * 1024;
// Without it, Excel reads the file in the system's legacy code page.
const BYTE_ORDER_MARK = '\uFEFF';
// csv-stringify's own guard misses a sign after white space, which some spreadsheets skip.
const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
// A spreadsheet set to split at semicolons or tabs must not find a formula in the middle of a cell.
const OPTIONS = { record_delimiter: '\r\n', quoted_match: /[\r\n\t;]/ };

const plain = (key: keyof CrawlRecord): Column => [key, (record): unknown => record[key]];

const FIXED: Column[] = [
  ...(['url', 'outcome', 'status', 'title', 'contentType', 'charset', 'bytes', 'depth', 'parent'] as const).map(plain),
  ['location', (record): unknown => (record.outcome === 'redirect' ? record.location : undefined)],
  ['error', (record): unknown => (record.outcome === 'failed' ? record.error.code : undefined)],
  ['errorMessage', (record): unknown => (record.outcome === 'failed' ? record.error.message : undefined)],
  ...(['tries', 'fetchedAt', 'durationMs', 'change'] as const).map(plain),
];

/** A header and a row for each record: the fixed columns, then the data, then the fields. */
export async function* csvChunks(
  records: AsyncIterable<CrawlRecord>,
  { dataNames, fields }: CsvColumns,
): AsyncIterable<string> {
  const fieldColumns = [...new Set(fields)].map(plain);
  const columns = [...FIXED, ...dataColumns(dataNames, [...FIXED, ...fieldColumns]), ...fieldColumns];
  let chunk = BYTE_ORDER_MARK + row(columns.map(([header]) => header));
  for await (const record of records) {
    chunk += row(columns.map(([, read]) => read(record)));
    if (chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = '';
  }
  if (chunk !== '') yield chunk;
}

/** A name that another column has becomes `data.NAME`. */
function dataColumns(names: string[], others: Column[]): Column[] {
  const reserved = new Set(others.map(([header]) => header));
  return [...new Set(names)].map((name) => {
    let header = name;
    while (reserved.has(header) || (header !== name && names.includes(header))) header = `data.${header}`;
    reserved.add(header);
    return [header, ({ data }): unknown => (data && Object.hasOwn(data, name) ? data[name] : undefined)];
  });
}

function row(values: unknown[]): string {
  return stringify([values.map(cell)], OPTIONS);
}

function cell(value: unknown): string {
  if (value === undefined || value === null) return '';
  if (typeof value !== 'string') return JSON.stringify(value);
  return FORMULA.test(value) ? `'${value}` : value;
}
