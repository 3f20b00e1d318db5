import { detach } from '../../text/detach.js';
import { collapseSpaces, trimSpace } from '../strings.js';
import type { DomSource } from './dom-source.js';
import { linkedom } from './libraries.js';
import { Budget, MAX_DOCUMENT_NODES, MAX_STEPS } from './limits.js';
import {
  HTML_NAMESPACE,
  isElement,
  isText,
  qualifiedName,
  type Tree,
  type TreeElement,
  type TreeParent,
} from './tree.js';

/** The property that gives each element's URL, which a browser makes absolute and linkedom does not. */
const URL_PROPERTIES = new Map(
  Object.entries({
    href: 'a area link',
    src: 'img script iframe frame embed source track audio video input',
    action: 'form',
    data: 'object',
  }).flatMap(([property, tags]) => tags.split(' ').map((tag) => [tag, property])),
);

/** A linkedom copy of `tree`. linkedom's own parser implies no elements and keeps attributes' case. */
export function documentOf(tree: Tree, source: DomSource): Document {
  const doctype = tree.root.childNodes.some((node) => node.nodeName === '#documentType') ? '<!doctype html>' : '';
  const document = new (linkedom().DOMParser)().parseFromString(doctype, 'text/html') as unknown as Document;

  const steps = new Budget(MAX_STEPS, 'The page has too many nodes or attributes for a document.');

  const createElement = ({ tagName, namespaceURI, attrs }: TreeElement): Element => {
    const isHtml = namespaceURI === HTML_NAMESPACE;
    // linkedom's selectors find only lower-case names.
    const element = isHtml
      ? document.createElement(tagName)
      : document.createElementNS(namespaceURI, tagName.toLowerCase());
    // linkedom compares each new attribute with all the others, and puts it first.
    steps.spend(attrs.length ** 2);
    for (const attribute of attrs.toReversed()) element.setAttribute(qualifiedName(attribute), detach(attribute.value));
    const property = isHtml ? URL_PROPERTIES.get(tagName) : undefined;
    if (property !== undefined) reflectUrl(element, property, source);
    return element;
  };
  const copyChildren = (from: TreeParent, to: Node): void => {
    steps.spend(from.childNodes.length * (MAX_STEPS / MAX_DOCUMENT_NODES));
    for (const node of from.childNodes) {
      if (isElement(node)) copyChildren(node.content ?? node, to.appendChild(createElement(node)));
      else if (isText(node)) to.appendChild(document.createTextNode(detach(node.value)));
      else if ('data' in node) to.appendChild(document.createComment(detach(node.data)));
    }
  };

  copyChildren(tree.root, document);
  Object.defineProperties(document, { URL: { value: source.url }, baseURI: { value: source.base } });
  return mendTitle(document);
}

// linkedom keeps a title's white space, and misses one that stray markup has pushed into the body.
function mendTitle(document: Document): Document {
  return Object.defineProperty(document, 'title', {
    get: (): string => trimSpace(collapseSpaces(document.querySelector('title:not(svg title)')?.textContent ?? '')),
    set(title: string): void {
      Reflect.set(Object.getPrototypeOf(document), 'title', title, document);
    },
  });
}

// On the element and not its class, which a program that uses linkedom itself would share with us.
function reflectUrl(element: Element, name: string, source: DomSource): void {
  Object.defineProperty(element, name, {
    configurable: true,
    get(): string {
      const value = element.getAttribute(name);
      return value === null ? '' : (source.resolve(value) ?? value);
    },
    set(value: string): void {
      element.setAttribute(name, value);
    },
  });
}
