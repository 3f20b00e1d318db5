import type { DefaultTreeAdapterTypes } from 'parse5';

export type TreeNode = DefaultTreeAdapterTypes.Node;
export type TreeParent = DefaultTreeAdapterTypes.ParentNode;
export type TreeText = DefaultTreeAdapterTypes.TextNode;

export interface TreeElement extends DefaultTreeAdapterTypes.Element {
  previousElement?: TreeElement | null;
  /** A template's inert children. */
  content?: DefaultTreeAdapterTypes.DocumentFragment;
}

export interface Tree {
  root: DefaultTreeAdapterTypes.Document;
  /** In document order, without the contents of templates. */
  elements: TreeElement[];
}

export const HTML_NAMESPACE = 'http://www.w3.org/1999/xhtml';

export function isElement(node: TreeNode): node is TreeElement {
  return (node as TreeElement).tagName !== undefined;
}

export function isText(node: TreeNode): node is TreeText {
  return node.nodeName === '#text';
}

export function parentOf(element: TreeElement): TreeElement | undefined {
  return element.parentNode !== null && isElement(element.parentNode) ? element.parentNode : undefined;
}

/** `name` is in lower case, and also finds SVG's `viewBox` and `xlink:href`. */
export function attributeOf(element: TreeElement, name: string): string | undefined {
  const foreign = element.namespaceURI !== HTML_NAMESPACE;
  for (const attribute of element.attrs) {
    if (attribute.name === name || (foreign && qualifiedName(attribute).toLowerCase() === name)) return attribute.value;
  }
  return undefined;
}

export function qualifiedName({ prefix, name }: TreeElement['attrs'][number]): string {
  return prefix ? `${prefix}:${name}` : name;
}

/** Those of `elements` that lie inside no other of them. */
export function outermost(elements: TreeElement[]): TreeElement[] {
  const all = new Set(elements);
  return elements.filter((element) => {
    let above = parentOf(element);
    while (above !== undefined && !all.has(above)) above = parentOf(above);
    return above === undefined;
  });
}
