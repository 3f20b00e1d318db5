/**
 * The document as a reader has it: open shadow trees and inline frames in place, slots filled, and no `<noscript>`.
 * Runs in the page, so it may use nothing from outside itself.
 */
export function serialize(fetchedUrl: string): { html: string; size: number } {
  // In a document with no window, copies load nothing and run no constructors.
  const copy = document.implementation.createHTMLDocument();

  function shownChildren(node: Node): ArrayLike<Node> {
    const assigned = (node as Partial<HTMLSlotElement>).assignedNodes?.() ?? [];
    return assigned.length > 0 ? assigned : ((node as Element).shadowRoot ?? node).childNodes;
  }

  /** The body of a frame whose content is written in the page, rather than fetched. */
  function inlineBody(frame: HTMLIFrameElement): HTMLElement | undefined {
    try {
      // A sandboxed frame, or one from a data: URL, is closed to us, so its markup is read as it was written.
      const [, parameters, data = ''] = /^data:text\/html([^,]*),(.*)/is.exec(frame.src) ?? [];
      const decoded = parameters?.endsWith('base64')
        ? atob(data).replace(/[^ -$&-~]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, '0')}`)
        : data;
      const markup = (): string => frame.srcdoc || decoded.replace(/(?:%[\da-f]{2})+/gi, decodeURIComponent);
      const { body } = frame.contentDocument ?? new DOMParser().parseFromString(markup(), 'text/html');
      return body?.hasChildNodes() ? body : undefined;
    } catch {
      return undefined;
    }
  }

  /** A frame's content cannot be written inside its own tag, so a `div` takes its place. */
  function standInFor(frame: Element): Element {
    const standIn = copy.createElement('div');
    for (const name of ['id', 'class', 'style', 'hidden']) {
      const value = frame.getAttribute(name);
      if (value !== null) standIn.setAttribute(name, value);
    }
    return standIn;
  }

  const source = document.documentElement;
  if (source === null) return { html: '', size: 0 };
  const root = copy.importNode(source, false);
  let size = 0;
  const pending: [Node, Node][] = [[source, root]];
  for (let pair = pending.pop(); pair !== undefined; pair = pending.pop()) {
    const children = shownChildren(pair[0]);
    for (let at = 0; at < children.length; at++) {
      const child = children[at] as Node;
      const name = (child as Element).localName;
      // A frame's scripts and styles would apply to the whole of a saved copy.
      if (name === 'noscript' || (child.ownerDocument !== document && /^(?:script|style|link|base|meta)$/.test(name)))
        continue;
      size += child.nodeType === child.TEXT_NODE ? (child as Text).length : 1;
      const body = name === 'iframe' ? inlineBody(child as HTMLIFrameElement) : undefined;
      if (body !== undefined) {
        pending.push([body, pair[1].appendChild(standInFor(child as Element))]);
        continue;
      }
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
  return { html: (document.compatMode === 'CSS1Compat' ? '<!DOCTYPE html>' : '') + root.outerHTML, size };
}
