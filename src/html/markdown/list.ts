import { isElement, isText, type TreeElement } from '../dom/tree.js';

function holdsOnly(parent: TreeElement, fits: (child: TreeElement) => boolean): boolean {
  return parent.childNodes.every((node) => (isElement(node) ? fits(node) : !isText(node) || node.value.trim() === ''));
}

/** Whether each item of a list is a whole section, so that the list only lays out the page. */
export function holdsSections(list: TreeElement): boolean {
  return holdsOnly(list, (item) => holdsOnly(item, (inner) => inner.tagName === 'section'));
}

/** Whether a definition list holds only terms and lists of more terms, as a table of contents does. */
export function isOutline(list: TreeElement): boolean {
  return holdsOnly(list, (entry) => entry.tagName === 'dt' || isBranch(entry));
}

function isBranch(entry: TreeElement): boolean {
  if (entry.tagName !== 'dd' || entry.previousElement?.tagName !== 'dt') return false;
  return entry.childNodes.some(isElement) && holdsOnly(entry, (inner) => inner.tagName === 'dl' && isOutline(inner));
}
