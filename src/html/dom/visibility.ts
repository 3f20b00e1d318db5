// The one rule for what a reader can see, for text, Markdown and selectors alike. Style sheets are not read and scripts
// are not run, so content that waits for a click or a script is known by how pages usually mark it.
import { BLOCK, UNSEEN, UNSEEN_FOREIGN } from '../elements.js';
import type { Element, Tree } from './nodes.js';

const HIDING_STYLE = /(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)\b/i;
const PANEL_WORDS =
  /accordion|collaps|expand|faq|answer|spoiler|(?:read|show|see)-?_?more|toggle-?_?content|(?:^|[^a-z])tab(?:s|bed|pane|panel|content|item)?(?:[^a-z]|$)/i;
const OVERLAY_WORDS =
  /modal|dialog|popup|popover|tooltip|dropdown|menu|navbar|cookie|overlay|listbox|alert|status|error/i;
// React sends a slow part of a page at its end, and a script moves it into place.
const STREAMED_ID = /(?:^|\W)S:[\da-f]+$/;
const CONTROLLING = new Set(['aria-controls', 'data-target', 'data-bs-target', 'onclick']);

export function isShadowRoot(template: Element): boolean {
  return template.attribute('shadowrootmode') !== undefined;
}

function isNeverShown(element: Element): boolean {
  const { name, traits } = element;
  if (element.namespace !== 'html') return (traits & UNSEEN_FOREIGN) !== 0;
  if (name === 'template') return !isShadowRoot(element);
  return (traits & UNSEEN) !== 0 || name === 'head' || (name === 'dialog' && element.attribute('open') === undefined);
}

function startsHidden({ attributes }: Element): boolean {
  for (let i = 0; i < attributes.length; i += 2) {
    const name = attributes[i];
    if (name === 'hidden' && attributes[i + 1]?.toLowerCase() !== 'until-found') return true;
    if (name === 'style' && HIDING_STYLE.test(attributes[i + 1] as string)) return true;
  }
  return false;
}

/** The words that may be the id of something that a tab, a button or a link opens. */
function controlledIds(elements: Element[]): Set<string> {
  const ids = new Set<string>();
  for (const { attributes } of elements) {
    for (let i = 0; i < attributes.length; i += 2) {
      const name = attributes[i] as string;
      const value = attributes[i + 1] as string;
      if (name === 'href' ? !/^(?:#|javascript:)/.test(value) : !CONTROLLING.has(name)) continue;
      const words = name === 'onclick' || value.startsWith('javascript:') ? /(?<=['"]#?)[\w:-]+(?=['"])/g : /[^\s#]+/g;
      for (const id of value.match(words) ?? []) ids.add(id);
    }
  }
  return ids;
}

/** Whether an element holds most of the page and its heading, as one that a script shows after loading does. */
function wrapsPage({ index, end }: Element, { elements, body }: Tree): boolean {
  if (index <= body.index) return true;
  if (2 * (end - index) < body.end - body.index) return false;
  const heading = elements.find(({ name }) => name === 'main' || name === 'h1');
  return heading !== undefined && heading.index >= index && heading.index < end;
}

function isRevealed(element: Element, tree: Tree, isControlled: (id: string) => boolean): boolean {
  const id = element.attribute('id') ?? '';
  const role = element.attribute('role') ?? '';
  if (role === 'tabpanel' || STREAMED_ID.test(id) || wrapsPage(element, tree)) return true;
  // Breaks camel case into words, as in "codeTab".
  const label = `${role} ${id} ${element.className}`.replace(/(?<=[a-z])(?=T)/g, '-');
  if (element.name === 'nav' || OVERLAY_WORDS.test(label)) return false;
  if (PANEL_WORDS.test(label) || (id !== '' && isControlled(id))) return true;
  if ((element.traits & BLOCK) === 0) return false;
  return element.attribute('x-show') !== undefined || PANEL_WORDS.test(element.parent?.className.slice(0, 200) ?? '');
}

/** Sets `hidden` on each element that no reader sees, even after opening every tab and section. */
export function markHidden(tree: Tree): void {
  const { elements } = tree;
  let ids: Set<string> | undefined;
  const isControlled = (id: string): boolean => {
    ids ??= controlledIds(elements);
    return ids.has(id);
  };
  for (let i = 0; i < elements.length; ) {
    const element = elements[i] as Element;
    if (isNeverShown(element) || (startsHidden(element) && !isRevealed(element, tree, isControlled))) {
      for (; i < element.end; i++) (elements[i] as Element).hidden = true;
    } else i++;
  }
}
