import type { Resolve } from '../dom/attributes.js';
import { outputBudget } from '../dom/limits.js';
import { matches } from '../dom/selector.js';
import { isBlock, linesOf } from '../dom/text.js';
import { attributeOf, isElement, isText, outermost, parentOf, type Tree, type TreeElement } from '../dom/tree.js';
import type { Excerpt } from '../main-content/index.js';
import { isClutter, isHidden } from './clutter.js';
import { type Mark, PLAIN, type Style, withMark } from './inline.js';
import { CodeLanguages } from './language.js';
import { holdsSections, isOutline } from './list.js';
import { captionsOf, dataRows, pipeTable } from './table.js';
import { Writer } from './writer.js';

const MARKS = new Map(
  Object.entries({
    '*': 'i em cite dfn var',
    '**': 'b strong dt summary',
    '~~': 's del strike',
    '`': 'code kbd samp tt',
  }).flatMap(([mark, tags]) => tags.split(' ').map((tag) => [tag, mark as Mark])),
);

// A javascript: or data: URL would be live in whatever shows the Markdown.
const SAFE_URL = /^(?:https?|ftp|mailto|tel):/;
// A link's URL is written again for each of the blocks inside it.
const MAX_URL_LENGTH = 8192;

/** GitHub-flavoured Markdown for what `contentSelector` matches, or else the main part of the page, or else its body. */
export function markdownOf(tree: Tree, contentSelector: string | undefined, resolve: Resolve): string {
  const convert = (roots: TreeElement[]): string =>
    toMarkdown({ roots: outermost(roots), omitted: new Set() }, resolve);
  if (contentSelector !== undefined) return convert(matches(tree, contentSelector));
  const named = (tagName: string): TreeElement[] => tree.elements.filter((element) => element.tagName === tagName);
  // A page made by scripts may have an empty <main>, or all its text in a <noscript>.
  const fallbacks = (): TreeElement[] => named('noscript').filter((element) => parentOf(element)?.tagName !== 'head');
  return convert(tree.elements.filter(isMain)) || convert(named('body')) || convert(fallbacks());
}

/** GitHub-flavoured Markdown for a part of a page. */
export function toMarkdown({ roots, omitted }: Excerpt, resolve: Resolve): string {
  return new Converter(resolve, omitted).convert(roots);
}

function isMain(element: TreeElement): boolean {
  return (element.tagName === 'main' || attributeOf(element, 'role') === 'main') && !isHidden(element);
}

class Converter {
  readonly #resolve: Resolve;
  readonly #omitted: ReadonlySet<TreeElement>;
  readonly #budget = outputBudget();
  readonly #languages = new CodeLanguages();
  #writer = new Writer(this.#budget);

  constructor(resolve: Resolve, omitted: ReadonlySet<TreeElement>) {
    this.#omitted = omitted;
    this.#resolve = resolve;
  }

  convert(roots: TreeElement[]): string {
    for (const root of roots) {
      this.#element(root, PLAIN);
      this.#writer.endParagraph();
    }
    return this.#writer.toMarkdown();
  }

  #children(parent: TreeElement, style: Style): void {
    for (const node of parent.childNodes) {
      if (isText(node)) this.#writer.line.addText(node.value, style);
      else if (isElement(node) && !isClutter(node) && !this.#omitted.has(node)) this.#element(node, style);
    }
  }

  #element(element: TreeElement, outer: Style): void {
    const { tagName } = element;
    const added = MARKS.get(tagName);
    const style = added === undefined ? outer : withMark(outer, added);
    if (tagName === 'br') {
      this.#writer.breakLine();
    } else if (isBlock(element)) {
      this.#writer.endParagraph();
      this.#block(element, style);
      this.#writer.endParagraph();
    } else if (tagName === 'a') {
      this.#children(element, { link: this.#url(element, 'href') ?? style.link, mark: style.mark });
    } else if (tagName === 'img') {
      this.#image(element, style);
    } else {
      // Without a mark, ten cubed would read as 103.
      if (tagName === 'sup' && isExponent(element)) this.#writer.line.addText('^', style);
      this.#children(element, style);
    }
  }

  #block(element: TreeElement, style: Style): void {
    switch (element.tagName) {
      case 'h1':
      case 'h2':
      case 'h3':
      case 'h4':
      case 'h5':
      case 'h6':
        this.#heading(element, style);
        break;
      case 'ul':
      case 'ol':
      case 'menu':
        this.#list(element, style);
        break;
      case 'dl':
        if (isOutline(element)) this.#outline(element, style);
        else this.#children(element, style);
        break;
      case 'li':
        this.#writer.within('- ', () => this.#children(element, style));
        break;
      case 'blockquote':
        this.#writer.within('> ', () => this.#children(element, style));
        break;
      case 'pre':
      case 'listing':
      case 'xmp':
        this.#code(element, style);
        break;
      case 'table':
        this.#table(element, style);
        break;
      case 'hr':
        this.#writer.rule();
        break;
      default:
        this.#children(element, style);
    }
  }

  #heading(heading: TreeElement, style: Style): void {
    const text = this.#oneLine(heading, style, ' ');
    if (text === '') return;
    const marker = '#'.repeat(Number(heading.tagName[1]));
    this.#writer.block(this.#writer.isOneLine ? text : `${marker} ${text.replace(/ (#+)$/, ' \\$1')}`);
  }

  #list(list: TreeElement, style: Style): void {
    const isLayout = holdsSections(list);
    const start = attributeOf(list, 'start') ?? '';
    let number = /^\d{1,8}$/.test(start) ? Number(start) : 1;
    // Only a list that starts at 1 may follow a paragraph with no blank line.
    if (number !== 1) this.#writer.loosen();
    for (const node of list.childNodes) {
      if (isText(node)) this.#writer.line.addText(node.value, style);
      if (!isElement(node) || isClutter(node)) continue;
      if (node.tagName !== 'li') this.#element(node, style);
      else if (isLayout) this.#children(node, style);
      else this.#writer.within(list.tagName === 'ol' ? `${number++}. ` : '- ', () => this.#children(node, style));
    }
  }

  #outline(list: TreeElement, style: Style): void {
    const entries = list.childNodes.filter(isElement).filter((entry) => !isClutter(entry));
    entries.forEach((entry, i) => {
      if (entry.tagName !== 'dt') return;
      this.#writer.within('- ', () => {
        this.#children(entry, style);
        const next = entries[i + 1];
        if (next?.tagName === 'dd') this.#children(next, style);
      });
    });
  }

  #code(pre: TreeElement, style: Style): void {
    if (!this.#writer.isOneLine) {
      this.#writer.code(linesOf(pre, isClutter), this.#languages.of(pre));
      return;
    }
    for (const line of linesOf(pre, isClutter).split('\n')) {
      this.#writer.line.addText(line, withMark(style, '`'));
      this.#writer.breakLine();
    }
  }

  #table(table: TreeElement, style: Style): void {
    const rows = this.#writer.isOneLine ? undefined : dataRows(table);
    if (rows === undefined) {
      this.#children(table, style);
      return;
    }
    for (const caption of captionsOf(table)) this.#element(caption, style);
    const markdown = pipeTable(rows, (cell) => this.#oneLine(cell, style, '<br>'));
    if (markdown !== '') this.#writer.block(markdown);
  }

  #image(image: TreeElement, style: Style): void {
    const description = attributeOf(image, 'alt') ?? '';
    // A lazily loaded image keeps its real address in data-src, and a stand-in in src.
    const url = this.#url(image, 'data-src') ?? this.#url(image, 'src');
    if (url === undefined) this.#writer.line.addText(description, style);
    else this.#writer.line.addImage(description, url, style);
  }

  #oneLine(element: TreeElement, style: Style, lineBreak: string): string {
    const outer = this.#writer;
    this.#writer = new Writer(this.#budget, lineBreak);
    this.#children(element, style);
    const markdown = this.#writer.toMarkdown();
    this.#writer = outer;
    return markdown;
  }

  #url(element: TreeElement, attribute: string): string | undefined {
    const reference = attributeOf(element, attribute);
    const url = reference ? this.#resolve(reference) : undefined;
    return url !== undefined && url.length <= MAX_URL_LENGTH && SAFE_URL.test(url) ? url : undefined;
  }
}

function isExponent({ childNodes: [first] }: TreeElement): boolean {
  return first !== undefined && isText(first) && /^[-+−]?\d/.test(first.value);
}
