import type { Options } from 'css-select';
import type { Selector } from 'css-what';
import { messageOf, UsageError } from '../../errors.js';
import { cssSelect, cssWhat } from './libraries.js';
import { Budget, MAX_STEPS } from './limits.js';
import { collapse, linesOf } from './text.js';
import { attributeOf, HTML_NAMESPACE, isElement, isText, type Tree, type TreeElement, type TreeNode } from './tree.js';

type Matcher = (element: TreeElement) => boolean;

const MAX_CACHED = 500;
const matchers = new Map<string, Matcher>();

// Compiled selectors outlive a page and matching is synchronous, so they share the budget of the query under way.
let steps = new Budget(Number.POSITIVE_INFINITY, '');

function getAttributeValue(element: TreeElement, name: string): string | undefined {
  const value = attributeOf(element, name);
  steps.spend(element.attrs.length + (value?.length ?? 0));
  return value;
}

const adapter: NonNullable<Options<TreeNode, TreeElement>['adapter']> = {
  // css-select asks this of every parent and sibling that it looks at.
  isTag(node): node is TreeElement {
    steps.spend(1);
    return isElement(node);
  },
  // css-select puts a selector's names in lower case, and SVG's are not.
  getName: ({ tagName, namespaceURI }) => (namespaceURI === HTML_NAMESPACE ? tagName : tagName.toLowerCase()),
  getAttributeValue,
  hasAttrib: (element, name) => getAttributeValue(element, name) !== undefined,
  getChildren: (node) => ('childNodes' in node ? node.childNodes : []),
  getParent: (element) => element.parentNode,
  getSiblings: (node) => (node as TreeElement).parentNode?.childNodes ?? [node],
  prevElementSibling: (node) => (node as TreeElement).previousElement ?? null,
  getText(node): string {
    const text = isElement(node) ? linesOf(node) : '';
    steps.spend(text.length);
    return collapse(text);
  },
  removeSubsets: (nodes) => nodes,
};

const pseudos = {
  // To a browser white space is content, and to css-select it is not.
  empty: (element: TreeElement): boolean => !element.childNodes.some((node) => isElement(node) || isText(node)),
};

/** Throws a UsageError that names `selector` unless it is a CSS selector. */
export function checkSelector(selector: string): void {
  matcherFor(selector, false);
}

/** The elements that match, in document order. */
export function matches(tree: Tree, selector: string): TreeElement[] {
  const matcher = matcherFor(selector, tree.root.mode === 'quirks');
  steps = new Budget(MAX_STEPS, `The selector "${selector}" takes too many steps on this page.`);
  return tree.elements.filter((element) => matcher(element));
}

function matcherFor(selector: string, quirksMode: boolean): Matcher {
  const key = `${quirksMode} ${selector}`;
  let matcher = matchers.get(key);
  if (matcher === undefined) {
    matcher = compile(selector, quirksMode);
    if (matchers.size === MAX_CACHED) matchers.clear();
    matchers.set(key, matcher);
  }
  return matcher;
}

function compile(selector: string, quirksMode: boolean): Matcher {
  try {
    const alternatives = cssWhat().parse(selector);
    if (alternatives.length === 0) throw new Error('it is empty');
    if (alternatives.some(dangles)) throw new Error('a combinator needs a selector on each side');
    return cssSelect()._compileUnsafe(alternatives, { adapter, pseudos, quirksMode, relativeSelector: false });
  } catch (error) {
    throw new UsageError(`"${selector}" is not a valid CSS selector (${messageOf(error).trim()}).`, { cause: error });
  }
}

function dangles(parts: Selector[]): boolean {
  return [parts[0], parts.at(-1)].some((part) => part === undefined || cssWhat().isTraversal(part));
}
