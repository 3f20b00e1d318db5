/**
 * The document as a reader has it: open shadow trees in place, with their slots filled, and no `<noscript>`.
 * Runs in the page, so it may use nothing from outside itself.
 */
export function serialize(fetchedUrl: string): string {
  // In a document with no window, copies load nothing and run no constructors.
  const copy = document.implementation.createHTMLDocument();

  function shownChildren(node: Node): ArrayLike<Node> {
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return assigned.length > 0 ? assigned : ((node as Element).shadowRoot ?? node).childNodes;
  }

  const source = document.documentElement;
  if (source === null) return '';
  const root = copy.importNode(source, false);
  const pending: [Node, Node][] = [[source, root]];
  for (let pair = pending.pop(); pair !== undefined; pair = pending.pop()) {
    const children = shownChildren(pair[0]);
    for (let at = 0; at < children.length; at++) {
      const child = children[at] as Node;
      const name = (child as Element).localName;
      if (name === 'noscript') continue;
      const isCdata = child.nodeType === child.CDATA_SECTION_NODE;
      const twin = isCdata ? copy.createTextNode(child.nodeValue ?? '') : copy.importNode(child, name === 'template');
      pair[1].appendChild(twin);
      if (child.nodeType === child.ELEMENT_NODE) pending.push([child, twin]);
    }
  }

  // The result is stored as UTF-8, and may be exported as a file with no header to say so.
  root.querySelector('meta[charset]')?.setAttribute('charset', 'utf-8');
  root.querySelector('meta[http-equiv="content-type" i]')?.setAttribute('content', 'text/html; charset=utf-8');

  // A router has changed the address, and relative links now start from the new one.
  if (location.href.split('#')[0] !== new URL(fetchedUrl).href.split('#')[0]) {
    const base = root.querySelector('base[href]') ?? copy.createElement('base');
    base.setAttribute('href', document.baseURI);
    (root.querySelector('head') ?? root).prepend(base);
  }
  return (document.compatMode === 'CSS1Compat' ? '<!DOCTYPE html>' : '') + root.outerHTML;
}
