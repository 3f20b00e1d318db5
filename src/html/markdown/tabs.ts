import type { Element } from '../dom/nodes.js';
import type { Kind } from './kinds.js';
import { elementFrom, labelOf } from './walk.js';

const PANEL = /tab|pane|blocks/i;
const MAX_TABS = 64;
const WRAPPERS = 3;

export function isTabBar(element: Element, kind: Kind): boolean {
  return kind === 'tabs' || element.attribute('role') === 'tablist';
}

/** The labels in a bar of tabs; undefined if the element is something else. */
export function labelsIn(bar: Element): string[] | undefined {
  const tabs = bar.children().filter(({ name, hidden }) => name !== 'input' && !hidden);
  const isTab = (tab: Element): boolean => /^(?:a|button|label|li)$/.test(tab.name) || tab.attribute('role') === 'tab';
  if (tabs.length === 0 || tabs.length > MAX_TABS || !tabs.every(isTab)) return undefined;
  const labels = tabs.map(labelOf).filter((label) => label !== undefined);
  return labels.length === tabs.length ? labels : undefined;
}

/** The panels that follow a bar, if there is one for each of its tabs. Bar and panels may each be in wrappers. */
export function panelsAfter(bar: Element, count: number): Element[] | undefined {
  let from = bar;
  for (let up = 0; up < WRAPPERS && elementFrom(from.next) === undefined; up++) from = from.parent ?? from;
  let first = elementFrom(from.next);
  for (let down = 0; down < WRAPPERS && first !== undefined; down++, first = elementFrom(first.first)) {
    const panels: Element[] = [];
    for (
      let at: Element | undefined = first;
      at && isPanel(at, down) && panels.length <= count;
      at = elementFrom(at.next)
    ) {
      panels.push(at);
    }
    if (panels.length === count) return panels;
  }
  return undefined;
}

function isPanel(element: Element, depth: number): boolean {
  if (element.attribute('role') === 'tabpanel' || PANEL.test(element.className)) return true;
  return depth > 0 && PANEL.test(element.parent?.className ?? '');
}
