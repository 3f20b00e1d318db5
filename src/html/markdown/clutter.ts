import { isBlock, isUnshown } from '../dom/text.js';
import { attributeOf, isElement, isText, type TreeElement } from '../dom/tree.js';

const CLUTTER_TAGS = new Set(['nav', 'search', 'svg', 'canvas', 'select', 'textarea']);
const CLUTTER_ROLES = /\b(?:navigation|search|menu|menubar|toolbar|tablist)\b/;
// DocBook's previous and next tables, Sphinx's permalinks, and the common names for navigation without <nav>.
const CLUTTER_CLASSES = /(?:^|\s)(?:nav(?:header|footer|bar|igation)?|breadcrumbs?|headerlink|skip-link)(?:\s|$)/;
const PERMALINK_TEXT = /^\s*[¶§#🔗\u200b]\s*$/u;

/** Whether an element is hidden, navigation or a control: no part of what the page has to say. */
export function isClutter(element: TreeElement): boolean {
  const { tagName } = element;
  if (CLUTTER_TAGS.has(tagName) || isUnshown(element)) return true;
  if (tagName === 'dialog' && attributeOf(element, 'open') === undefined) return true;
  for (const { name, value } of element.attrs) {
    if (name === 'class') {
      if (CLUTTER_CLASSES.test(value) || (tagName === 'button' && value.includes('copy'))) return true;
    } else if (name === 'href') {
      if (value.includes('#') && isPermalink(element)) return true;
    } else if (name === 'role') {
      if (CLUTTER_ROLES.test(value)) return true;
    } else if (name === 'aria-hidden') {
      // On inline elements it marks icons. On blocks it may mark the whole page, behind a cookie notice.
      if (value === 'true' && !isBlock(element)) return true;
    } else if (hides(name, value)) {
      return true;
    }
  }
  return false;
}

export function isHidden(element: TreeElement): boolean {
  return element.attrs.some(({ name, value }) => hides(name, value));
}

function hides(name: string, value: string): boolean {
  return name === 'hidden' ? value !== 'until-found' : name === 'style' && /display\s*:\s*none/i.test(value);
}

function isPermalink({ childNodes: [only, another] }: TreeElement): boolean {
  if (only === undefined || another !== undefined) return false;
  return isText(only) ? PERMALINK_TEXT.test(only.value) : isElement(only) && isPermalink(only);
}
