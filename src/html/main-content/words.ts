// The words that the model is told of a block.
import { type Element, isElement, isText, type Node, type Tree } from '../dom/nodes.js';
import type { Block } from './blocks.js';

const NAMING_ATTRIBUTES = new Set(['class', 'id', 'role', 'itemprop', 'itemtype', 'aria-label', 'data-testid', 'rel']);
const NAME_WORD = /[A-Z]?[a-z]{3,}|\bads?\b/g;
const TEXT_WORD = /\p{L}+|\d+|[©$€£%?:|»→@]/gu;
const MAX_NAME_LENGTH = 200;
const INNER_ELEMENTS = 4;
const OPENING_LENGTH = 60;

/** Tags, and the words in class names and their like. Those of a paragraph's first few elements count as its own. */
export function markupWords(block: Block, { elements }: Tree): Set<string> {
  const words = new Set<string>();
  const add = ({ name, attributes }: Element): void => {
    words.add(`<${name}>`);
    for (let i = 0; i < attributes.length; i += 2) {
      const attribute = attributes[i] as string;
      const value = attributes[i + 1] as string;
      if (attribute === 'aria-hidden' && value === 'true') words.add('<aria-hidden>');
      if (attribute === 'href' && value.startsWith('#')) words.add('<fragment>');
      if (!NAMING_ATTRIBUTES.has(attribute)) continue;
      for (const word of value.slice(0, MAX_NAME_LENGTH).match(NAME_WORD) ?? []) words.add(word.toLowerCase());
    }
  };
  const { node, inner } = block;
  if (block.isRun) {
    if (isElement(node)) add(node);
    return words;
  }
  for (let element: Element | null = inner; element !== null && element !== node.parent; element = element.parent)
    add(element);
  if (block.children === undefined) {
    for (let i = inner.index + 1; i < inner.end && i <= inner.index + INNER_ELEMENTS; i++) {
      const element = elements[i] as Element;
      if (!element.hidden && element.namespace === 'html') add(element);
    }
  }
  return words;
}

/** The first words of a block's first paragraph, such as "related posts". */
export function openingWords(block: Block): Set<string> {
  let first = block;
  while (first.children !== undefined) first = first.children[0] as Block;
  return new Set(openingOf(first).toLowerCase().replace(/\d/g, '0').match(TEXT_WORD));
}

function openingOf(block: Block): string {
  let text = '';
  const length = Math.min(OPENING_LENGTH, block.length);
  const read = (from: Node | null): void => {
    for (let node = from; node !== null && text.length < length; node = node.next) {
      if (isText(node)) text += node.text.trim() && `${node.text.trimStart().slice(0, OPENING_LENGTH).trimEnd()} `;
      else if (!node.hidden && node.name !== 'svg') read(node.first);
    }
  };
  read(block.isRun ? block.node : block.inner.first);
  return text.slice(0, OPENING_LENGTH);
}
