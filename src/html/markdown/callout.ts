// Notes and warnings that a page sets in a box.
import { type Element, isText } from '../dom/nodes.js';

const WARNING = /\b(?:warning|caution|danger|important)\b/i;
const BOX_TAG = /^(?:div|aside|section|p|details|blockquote|table)$/;

/** For an element with the class of a callout. Such a class on a row, an item or a whole page means something else. */
export function isCallout({ name }: Element): boolean {
  return BOX_TAG.test(name);
}

/** The word for a box that warns only by its colour. */
export function unspokenWarning(box: Element): string | undefined {
  const word = WARNING.exec(box.className)?.[0].toLowerCase();
  if (word === undefined || firstText(box).toLowerCase().includes(word)) return undefined;
  return word.charAt(0).toUpperCase() + word.slice(1);
}

function firstText(element: Element): string {
  for (let node = element.first; node !== null; node = node.next) {
    const text = isText(node) ? node.text.trim() : node.hidden ? '' : firstText(node);
    if (text !== '') return text;
  }
  return '';
}
