// What a page shows of its author and dates, apart from its comments, teasers and menus.
import type { Element, Node } from '../dom/nodes.js';
import { collapse, isBlock } from '../dom/readable-text.js';
import { contains, type Page } from './page.js';

const OTHER_TAGS = new Set(['nav', 'aside', 'figcaption', 'blockquote', 'pre', 'select', 'head']);
const OTHER_NAMES =
  /(?<!no-?|has-|with-)(?:comment(?!ary)|kommentar(?:e|-)|sidebar)|related|teaser|recommend|recent|popular|caption|credit|breadcrumb|review(?:s|-list)|testimonial|site-?(?:header|footer)/i;
const MARKED = /author|autor|auteur|byline|writer|dat(?:e|um)|time|publi|posted|meta|creat|updated|modified|submitted/i;
const MAX_MARKED = 60;
const MAX_TEASER_ELEMENTS = 50;
const MAX_LINE_LENGTH = 120;
const MAX_WALKED_NODES = 400;

export interface Marked {
  element: Element;
  /** Its tag, class, id, `rel` and `itemprop`, in lower case. */
  names: string;
}

export interface Byline {
  /** The elements whose names suggest an author or a date, nearest to the heading first. */
  marked: Marked[];
  /** The short lines of text around the heading, nearest first. */
  lines: string[];
}

export function bylineOf({ tree }: Page, heading: Element | undefined): Byline {
  const { elements, body } = tree;
  const marked: Marked[] = [];
  const skipped = new Set<Element>();
  const start = heading?.index ?? 0;
  const kinds = new Map<string, 'other' | 'marked' | 'plain'>();
  const kindOf = (names: string): string => {
    const kind = kinds.get(names) ?? (OTHER_NAMES.test(names) ? 'other' : MARKED.test(names) ? 'marked' : 'plain');
    kinds.set(names, kind);
    return kind;
  };
  for (let i = body.index + 1; i < body.end && marked.length < MAX_MARKED; i++) {
    const element = elements[i] as Element;
    const { name, className } = element;
    const isLeaf = name === 'a' || name === 'span' || name === 'meta';
    const id = isLeaf
      ? (element.attribute('itemprop') ?? element.attribute('rel'))
      : (element.attribute('itemprop') ?? element.attribute('id'));
    const kind = kindOf(id === undefined ? className : `${className} ${id}`);
    const isOther = kind === 'other' || OTHER_TAGS.has(name) || isTeaser(element, elements);
    if (isOther && !contains(element, heading)) {
      skipped.add(element);
      i = element.end - 1;
    } else if ((kind === 'marked' || name === 'time') && (i > start - 40 || !heading)) {
      marked.push({ element, names: `${name} ${className} ${id ?? ''}`.toLowerCase() });
    }
  }
  const distance = ({ element }: Marked): number => Math.max(element.index - start, (start - element.index) * 3);
  marked.sort((a, b) => distance(a) - distance(b));
  if (!heading) return { marked, lines: [] };
  const after = linesBeside(heading, 'next', 10, skipped);
  return { marked, lines: [...after.slice(0, 3), ...linesBeside(heading, 'previous', 2, skipped), ...after.slice(3)] };
}

/** Whether the element is a small box with a heading that links to another page. */
function isTeaser({ index, end }: Element, elements: Element[]): boolean {
  if (end - index > MAX_TEASER_ELEMENTS || end - index < 3) return false;
  for (let i = index; i < end; i++) {
    const element = elements[i] as Element;
    if (element.name.length !== 2 || !/^h[2-4]$/.test(element.name)) continue;
    const link = [element.parent, element.parent?.parent, elements[i + 1]].find((each) => each?.name === 'a');
    if (link && link.index < element.end && !/^#|^$|aut[ho]+r/.test(link.attribute('href') ?? '')) return true;
  }
  return false;
}

/** The short lines among the `count` lines on one side of the heading. */
function linesBeside(heading: Element, side: 'next' | 'previous', count: number, skipped: Set<Element>): string[] {
  const lines: string[] = [];
  let line = '';
  let budget = MAX_WALKED_NODES;
  const endLine = (): void => {
    if (line.trim() !== '') lines.push(collapse(line).trim());
    line = '';
  };
  const walk = (from: Node | null): void => {
    for (let node = from; node !== null && lines.length < count && budget-- > 0; node = node[side]) {
      if (!node.isElement) line = side === 'next' ? line + node.text : node.text + line;
      else if (!node.hidden && !skipped.has(node)) {
        const breaks = isBlock(node) || node.name === 'br';
        if (breaks) endLine();
        walk(side === 'next' ? node.first : node.last);
        if (breaks) endLine();
      }
    }
  };
  for (let element: Element | null = heading; element !== null; element = element.parent) {
    walk(element[side]);
    endLine();
  }
  return lines.filter((text) => text.length <= MAX_LINE_LENGTH);
}
