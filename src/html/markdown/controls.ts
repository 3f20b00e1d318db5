import { type Element, isText } from '../dom/nodes.js';
import { linesOf } from '../dom/readable-text.js';
import { BLOCK, TABLE_PART } from '../elements.js';
import { isCodeLabel } from './code.js';
import type { Kind } from './kinds.js';
import { find, labelOf } from './walk.js';

const PERMALINK = /^(?:[¶§#🔗↩\u200b]|\p{Variation_Selector})+$/u;
const MAX_LENGTH = 40;
const CODE_WRAPPER = /code|highlight|language-/i;

/** Whether an element is there to be clicked or looked at, and has nothing to be read. */
export function isControl(element: Element, kind: Kind): boolean {
  const { name, className, parent } = element;
  // Such a class may also be on a wrapper, around both the control and what it acts on.
  if (kind === 'control')
    return (labelOf(element)?.length ?? MAX_LENGTH) < MAX_LENGTH && find(element, isContent) === undefined;
  if (name === 'svg' || name === 'canvas' || name === 'select' || name === 'textarea') return true;
  if (name === 'button') return /copy/i.test(className) || isCodeLabel(element);
  if (name === 'a') return isPermalink(element) && element.attribute('href')?.includes('#') === true;
  if (kind === 'gutter') return CODE_WRAPPER.test(parent?.className ?? '') && /^[\d\s]+$/.test(linesOf(element));
  if (element.attributes.length === 0) return false;
  if ((name === 'div' || name === 'span') && parent?.name === 'div' && isCodeLabel(element)) return true;
  return isDecoration(element);
}

function isContent({ name }: Element): boolean {
  return name === 'pre' || name === 'code';
}

function isPermalink({ first }: Element): boolean {
  if (first === null || first.next !== null) return false;
  return isText(first) ? first.text.length < 8 && PERMALINK.test(first.text.trim()) : isPermalink(first);
}

/** A few words kept from screen readers are an icon, or a second copy. More may be a whole page behind a notice. */
function isDecoration(element: Element): boolean {
  const { first, traits } = element;
  if (traits & (BLOCK | TABLE_PART) || first === null || first.next !== null || !isText(first)) return false;
  return element.attribute('aria-hidden') === 'true' && first.text.trim().length < MAX_LENGTH;
}
