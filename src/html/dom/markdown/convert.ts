import type { Resolve } from '../attributes.js';
import { outputBudget } from '../limits.js';
import { matches } from '../selector.js';
import { BLOCKS, linesOf } from '../text.js';
import { attributeOf, isElement, isText, outermost, parentOf, type Tree, type TreeElement } from '../tree.js';
import { isClutter, isHidden } from './clutter.js';
import { PLAIN, type Style } from './inline.js';
import { captionsOf, dataRows, pipeTable } from './table.js';
import { Writer } from './writer.js';

const STYLES = new Map(
  Object.entries({
    strong: 'b strong dt summary',
    emphasis: 'i em cite dfn var',
    struck: 's del strike',
    code: 'code kbd samp tt',
  }).flatMap(([style, tags]) => tags.split(' ').map((tag) => [tag, style as Exclude<keyof Style, 'link'>])),
);

// A javascript: or data: URL would be live in whatever shows the Markdown.
const SAFE_URL = /^(?:https?|ftp|mailto|tel):/;
const LANGUAGE = /(?:^|\s)(?:language|lang|highlight(?:-source)?)-(?!none|default)([\w+#-]+)/;

/** GitHub-flavoured Markdown for what `contentSelector` matches, or else the main part of the page, or else its body. */
export function markdownOf(tree: Tree, contentSelector: string | undefined, resolve: Resolve): string {
  return new Converter(resolve).convert(outermost(contentOf(tree, contentSelector)));
}

function contentOf(tree: Tree, selector: string | undefined): TreeElement[] {
  if (selector !== undefined) return matches(tree, selector);
  const main = tree.elements.filter(
    (element) => (element.tagName === 'main' || attributeOf(element, 'role') === 'main') && !isHidden(element),
  );
  return main.length > 0 ? main : tree.elements.filter((element) => element.tagName === 'body');
}

class Converter {
  readonly #resolve: Resolve;
  readonly #budget = outputBudget();
  #writer = new Writer(this.#budget);

  constructor(resolve: Resolve) {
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
      else if (isElement(node) && !isClutter(node)) this.#element(node, style);
    }
  }

  #element(element: TreeElement, outer: Style): void {
    const { tagName } = element;
    const added = STYLES.get(tagName);
    const style = added === undefined ? outer : styled(outer, added);
    if (BLOCKS.has(tagName)) {
      this.#writer.endParagraph();
      this.#block(element, style);
      this.#writer.endParagraph();
    } else if (tagName === 'a') {
      this.#children(element, { ...style, link: this.#url(element, 'href') ?? style.link });
    } else if (tagName === 'img') {
      this.#image(element, style);
    } else if (tagName === 'br') {
      this.#writer.breakLine();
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
    const items = list.childNodes.filter((node) => node.nodeName === 'li');
    // A list of sections with headings is a way to lay out a page.
    if (items.length > 0 && items.every((item) => isElement(item) && opensWithSection(item))) {
      for (const item of items) if (isElement(item) && !isClutter(item)) this.#children(item, style);
      return;
    }
    const start = attributeOf(list, 'start') ?? '';
    let number = /^\d{1,8}$/.test(start) ? Number(start) : 1;
    // Only a list that starts at 1 may follow a paragraph with no blank line.
    if (number !== 1) this.#writer.loosen();
    for (const node of list.childNodes) {
      if (isText(node)) this.#writer.line.addText(node.value, style);
      if (!isElement(node) || isClutter(node)) continue;
      if (node.tagName !== 'li') this.#element(node, style);
      else this.#writer.within(list.tagName === 'ol' ? `${number++}. ` : '- ', () => this.#children(node, style));
    }
  }

  #code(pre: TreeElement, style: Style): void {
    if (!this.#writer.isOneLine) {
      this.#writer.code(linesOf(pre, isClutter), languageOf(pre));
      return;
    }
    for (const line of linesOf(pre, isClutter).split('\n')) {
      this.#writer.line.addText(line, styled(style, 'code'));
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
    return url !== undefined && SAFE_URL.test(url) ? url : undefined;
  }
}

function styled(style: Style, added: Exclude<keyof Style, 'link'>): Style {
  const copy = { ...style };
  copy[added] = true;
  return copy;
}

function isExponent({ childNodes: [first] }: TreeElement): boolean {
  return first !== undefined && isText(first) && /^[-+−]?\d/.test(first.value);
}

function opensWithSection(item: TreeElement): boolean {
  return item.childNodes.find(isElement)?.tagName === 'section';
}

/** Highlighters name the language on the code, on the block, or on a wrapper or two around it. */
function languageOf(pre: TreeElement): string {
  const wrapper = parentOf(pre);
  for (const element of [pre.childNodes.find(isElement), pre, wrapper, wrapper && parentOf(wrapper)]) {
    const language = element && LANGUAGE.exec(attributeOf(element, 'class') ?? '')?.[1];
    if (language) return language;
  }
  return '';
}
