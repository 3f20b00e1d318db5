import { isElement, isText, type TreeElement } from './tree.js';

/** Elements whose content a browser does not show as text. */
export const UNSHOWN: ReadonlySet<string> = new Set(
  'script style template noscript noembed noframes iframe head title datalist annotation rp'.split(' '),
);

/** Elements that a browser sets apart from the text around them. */
export const BLOCKS: ReadonlySet<string> = new Set(
  `address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure
  footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li listing main menu nav ol optgroup option p plaintext
  pre search section summary table tbody td tfoot th thead tr ul xmp`.split(/\s+/),
);

function isUnshown(element: TreeElement): boolean {
  return UNSHOWN.has(element.tagName);
}

/** The text inside `element` with its own white space, and a line break for each `<br>` and between blocks. */
export function linesOf(element: TreeElement, skips: (inner: TreeElement) => boolean = isUnshown): string {
  let text = '';
  let atLineStart = true;
  const add = (more: string): void => {
    text += more;
    atLineStart = more.endsWith('\n');
  };
  const visit = (parent: TreeElement): void => {
    for (const node of parent.childNodes) {
      if (isText(node)) add(node.value);
      else if (node.nodeName === 'br') add('\n');
      else if (isElement(node) && !skips(node)) {
        const isBlock = BLOCKS.has(node.tagName);
        if (isBlock && !atLineStart) add('\n');
        visit(node);
        if (isBlock && !atLineStart) add('\n');
      }
    }
  };
  visit(element);
  return text;
}

/** The text inside `element`, on one line. */
export function textOf(element: TreeElement): string {
  return collapse(linesOf(element)).trim();
}

export function collapse(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, ' ');
}

/** A copy that shares no memory with the page, as a V8 slice would. */
export function detach(text: string): string {
  return ` ${text}`.slice(1);
}
