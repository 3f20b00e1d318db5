import { attributeOf, isElement, parentOf, type TreeElement } from '../dom/tree.js';
import { isClutter } from './clutter.js';

// Spans are filled with empty cells, which a page could otherwise ask for by the million.
const MAX_SPANNED_COLUMNS = 64;

function children(parent: TreeElement, ...tagNames: string[]): TreeElement[] {
  return parent.childNodes.filter(isElement).filter((child) => tagNames.includes(child.tagName) && !isClutter(child));
}

function holds(parent: TreeElement, tagName: RegExp): boolean {
  return parent.childNodes.some((node) => isElement(node) && (tagName.test(node.tagName) || holds(node, tagName)));
}

function isHeader(cell: TreeElement): boolean {
  const row = parentOf(cell);
  return cell.tagName === 'th' || (row !== undefined && parentOf(row)?.tagName === 'thead');
}

function span(cell: TreeElement, name: string): number {
  return Math.max(1, Number.parseInt(attributeOf(cell, name) ?? '', 10) || 1);
}

export function captionsOf(table: TreeElement): TreeElement[] {
  return children(table, 'caption');
}

/** A table's cells by row; undefined for a table that only lays out a page, and reads better as blocks. */
export function dataRows(table: TreeElement): TreeElement[][] | undefined {
  if (/^(presentation|none)$/.test(attributeOf(table, 'role') ?? '')) return undefined;
  const rows = ['thead', 'tbody', 'tfoot']
    .flatMap((section) => children(table, section))
    .flatMap((section) => children(section, 'tr'))
    .map((row) => children(row, 'td', 'th'))
    .filter((cells) => cells.length > 0);
  const hasHeader = rows[0]?.some(isHeader) ?? false;
  if (!hasHeader && rows.every((cells) => cells.length < 2)) return undefined;
  const fitsCode = hasHeader && rows.some((cells) => cells.length > 1);
  return holds(table, fitsCode ? /^table$/ : /^(table|pre|h[1-6])$/) ? undefined : rows;
}

/** A pipe table, in which a cell that spans others is followed by empty ones. */
export function pipeTable(rows: TreeElement[][], markdownIn: (cell: TreeElement) => string): string {
  /** For each column, the first row that no cell above reaches into. */
  const freeFrom: number[] = [];
  const grid = rows.map((cells, row) => {
    const line: string[] = [];
    for (const cell of cells) {
      while ((freeFrom[line.length] ?? 0) > row) line.push('');
      const end = Math.min(line.length + span(cell, 'colspan'), MAX_SPANNED_COLUMNS);
      for (let column = line.length; column < end; column++) freeFrom[column] = row + span(cell, 'rowspan');
      line.push(markdownIn(cell).replaceAll('|', '\\|'));
    }
    return line;
  });
  if (grid.every((line) => line.every((text) => text === ''))) return '';

  const width = grid.reduce((most, line) => Math.max(most, line.length), 0);
  const first = rows[0] ?? [];
  const startsWithHeader = first.every((cell, column) => isHeader(cell) || (column === 0 && grid[0]?.[0] === ''));
  const header = (startsWithHeader ? grid.shift() : undefined) ?? [];
  const format = (line: string[], length: number): string =>
    `| ${Array.from({ length }, (_, column) => line[column] ?? '').join(' | ')} |`;
  const body = grid.map((line) => format(line, Math.max(line.length, Math.min(width, MAX_SPANNED_COLUMNS))));
  return [format(header, width), format(Array(width).fill('---'), width), ...body].join('\n');
}
