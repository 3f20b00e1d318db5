import { BLOCK, TABLE_PART, traitsOf, UNSEEN } from '../elements.js';
import { isElement, isText, type TreeElement } from './tree.js';

/** Whether a browser shows none of the element's content as text. */
export function isUnshown({ tagName }: TreeElement): boolean {
  return (traitsOf(tagName) & UNSEEN) !== 0 || tagName === 'noscript';
}

/** Whether a browser sets the element apart from the text around it. */
export function isBlock({ tagName }: TreeElement): boolean {
  return (traitsOf(tagName) & (BLOCK | TABLE_PART)) !== 0;
}

/** The text inside `element` with its own white space, and a line break for each `<br>` and between blocks. */
export function linesOf(element: TreeElement, skips: (inner: TreeElement) => boolean = isUnshown): string {
  let text = '';
  let atLineStart = true;
  const add = (more: string): void => {
    text += more;
    atLineStart = more.endsWith('\n');
  };
  const visit = (parent: TreeElement): void => {
    for (const node of parent.childNodes) {
      if (isText(node)) add(node.value);
      else if (node.nodeName === 'br') add('\n');
      else if (isElement(node) && !skips(node)) {
        const apart = isBlock(node);
        if (apart && !atLineStart) add('\n');
        visit(node);
        if (apart && !atLineStart) add('\n');
      }
    }
  };
  visit(element);
  return text;
}

/** Each run of white space, no-break spaces too, becomes one space. */
export function collapse(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, ' ');
}
