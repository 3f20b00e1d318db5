import { type Element, isElement } from '../dom/nodes.js';
import { linesOf } from '../dom/readable-text.js';
import { HEADING } from '../elements.js';
import { elementFrom, find } from './walk.js';

// Spans are filled with empty cells, which a page could otherwise ask for by the million.
const MAX_SPANNED_COLUMNS = 64;
/** Longer code is unreadable on the one line that a cell has. */
const MAX_CODE_LINES = 12;

/**
 * How a table is best written: as a pipe table; as a list with an item for each row, where cells hold what a pipe table
 * cannot; or as plain blocks, where it only lays out the page.
 */
export type Form = 'pipes' | 'list' | 'blocks';

type IsShown = (element: Element) => boolean;

/** A table's cells by row, whether it is made of table elements or of others with their roles. */
export function rowsOf(table: Element, isShown: IsShown): Element[][] {
  const [head, body, foot]: [Element[][], Element[][], Element[][]] = [[], [], []];
  const visit = (parent: Element, rows: Element[][]): void => {
    for (let node = parent.first; node !== null; node = node.next) {
      if (!isElement(node) || !isShown(node) || node.name === 'caption') continue;
      if (node.name !== 'tr' && node.attribute('role') !== 'row') {
        visit(node, node.name === 'thead' ? head : node.name === 'tfoot' ? foot : rows);
        continue;
      }
      const cells = node.children().filter(({ hidden }) => !hidden);
      if (cells.length > 0) rows.push(cells);
    }
  };
  visit(table, body);
  return head.concat(body, foot);
}

/** The rows of a table made as a CSS grid: one flat run of cells, of which the first are headers by their class. */
export function gridRows(grid: Element): Element[][] | undefined {
  const first = grid.className === '' ? undefined : elementFrom(grid.first);
  if (first === undefined || !isGridHeader(first)) return undefined;
  const cells = grid.children();
  const width = cells.findIndex((cell) => !isGridHeader(cell));
  if (width < 2 || cells.length % width !== 0) return undefined;
  const rows: Element[][] = [];
  for (let at = 0; at < cells.length; at += width) rows.push(cells.slice(at, at + width));
  return rows;
}

function isGridHeader({ className }: Element): boolean {
  return className.startsWith('table-header');
}

export function isHeader(cell: Element): boolean {
  if (cell.name === 'th' || cell.parent?.parent?.name === 'thead') return true;
  return cell.attribute('role') === 'columnheader' || isGridHeader(cell);
}

export function formOf(table: Element, rows: Element[][], isShown: IsShown): Form {
  if (rows.length === 0 || /^(?:presentation|none)$/.test(table.attribute('role') ?? '')) return 'blocks';
  if (rows[0]?.some(isHeader)) return find(table, outgrowsCell) === undefined ? 'pipes' : 'list';
  if (rows.every((cells) => cells.length < 2) || !rows.every((cells) => cells.every(isShown))) return 'blocks';
  const isLayout = (inner: Element): boolean =>
    inner.name === 'table' ||
    inner.name === 'pre' ||
    (inner.traits & HEADING) !== 0 ||
    (rows.length === 1 && /^(?:div|p|[uod]l)$/.test(inner.name));
  return find(table, isLayout) === undefined ? 'pipes' : 'blocks';
}

function outgrowsCell(inner: Element): boolean {
  if (inner.name === 'table') return inner.attribute('role') !== 'presentation';
  return (
    inner.name === 'pre' &&
    linesOf(inner)
      .trim()
      .split('\n', MAX_CODE_LINES + 1).length > MAX_CODE_LINES
  );
}

function span(cell: Element, name: string): number {
  const value = cell.attribute(name);
  return value === undefined ? 1 : Math.max(1, Number.parseInt(value, 10) || 1);
}

/** A pipe table, in which a cell that spans others is followed by empty ones. */
export function pipeTable(rows: Element[][], markdownIn: (cell: Element) => string): string {
  /** For each column, the first row that no cell above reaches into. */
  const freeFrom: number[] = [];
  const grid = rows.map((cells, row) => {
    const line: string[] = [];
    for (const cell of cells) {
      while ((freeFrom[line.length] ?? 0) > row) line.push('');
      const end = Math.min(line.length + span(cell, 'colspan'), MAX_SPANNED_COLUMNS);
      for (let column = line.length; column < end; column++) freeFrom[column] = row + span(cell, 'rowspan');
      const text = markdownIn(cell);
      line.push(text.includes('|') ? text.replaceAll('|', '\\|') : text);
    }
    return line;
  });
  if (grid.every((line) => line.every((text) => text === ''))) return '';

  const width = grid.reduce((most, line) => Math.max(most, line.length), 0);
  const startsWithHeader = rows[0]?.every((cell, column) => isHeader(cell) || (column === 0 && grid[0]?.[0] === ''));
  const header = (startsWithHeader ? grid.shift() : undefined) ?? [];
  let markdown = `${pipeRow(header, width)}\n|${' --- |'.repeat(width)}`;
  for (const line of grid) markdown += `\n${pipeRow(line, Math.min(width, MAX_SPANNED_COLUMNS))}`;
  return markdown;
}

function pipeRow(cells: string[], atLeast: number): string {
  let row = '|';
  for (let column = 0; column < cells.length || column < atLeast; column++) row += ` ${cells[column] ?? ''} |`;
  return row;
}
