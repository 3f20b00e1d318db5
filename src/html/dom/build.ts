import type { Parser, Token, TokenHandler, Tokenizer } from 'parse5';
import { lazy } from '../../lazy.js';
import { BLOCK, FORMATTING, traitsOf } from '../elements.js';
import { htmlparser2, parse5 } from '../libraries.js';
import { MAX_DEPTH } from './limits.js';
import { NO_ATTRIBUTES, NodeMaker, type Nodes } from './node-maker.js';
import type { Element, Node, Tree } from './nodes.js';
import { Shortcut } from './shortcut.js';
import { isShadowRoot, markHidden } from './visibility.js';

const CDATA_OR_INSTRUCTION = /<!\[CDATA\[([\s\S]*?)(?:\]\]>|$)|<\?[\s\S]*?(?:\?>|$)/g;
// XHTML has no quirks mode, whatever it declares.
const XHTML_DOCTYPE = { name: 'html', forceQuirks: false, publicId: null, systemId: null, location: null };

/** The tree that a browser builds with scripts turned off. Throws a `TooLargeError` for a page past the limits. */
export function buildTree(html: string, xhtml: boolean): Tree {
  const { document, mode } = parseHtml(html, xhtml, false);
  const elements: Element[] = [];
  index(document, 0, elements, false);
  const root = elements[0] as Element;
  root.parent = null;
  const body = root.children().find(({ name }) => name === 'body') ?? root;
  const tree = { elements, body, quirks: mode === 'quirks' };
  markHidden(tree);
  return tree;
}

/** The same with its comments and the content of its templates, under a node for the document. */
export function buildWholeDocument(html: string, xhtml: boolean): { document: Element; hasDoctype: boolean } {
  const nodes = parseHtml(html, xhtml, true);
  index(nodes.document, 0, [], true);
  return nodes;
}

/** An XML document's tree. Names are put in lower case, as a selector's are. Faults in the markup are passed over. */
export function buildXmlTree(xml: string): Tree {
  const nodes = new NodeMaker(xml.length, false);
  let current = nodes.document;
  const handler = {
    onopentag(name: string, attributes: Record<string, string>): void {
      const traits = name === 'span' || traitsOf(name) & FORMATTING ? 0 : BLOCK;
      const element = nodes.element(name, 'xml', traits, Object.entries(attributes).flat());
      current.insert(element);
      current = element;
    },
    onclosetag(): void {
      current = current.parent ?? current;
    },
    ontext: (text: string): void => nodes.insertText(current, text),
  };
  const options = { xmlMode: true, lowerCaseTags: true, lowerCaseAttributeNames: true };
  new (htmlparser2().Parser)(handler, options).end(withLineFeeds(xml));
  const elements: Element[] = [];
  index(nodes.document, 0, elements, true);
  for (const root of nodes.document.children()) root.parent = null;
  return { elements, body: elements[0] ?? nodes.element('', 'xml', 0, NO_ATTRIBUTES), quirks: false };
}

function withLineFeeds(source: string): string {
  return source.includes('\r') ? source.replace(/\r\n?/g, '\n') : source;
}

function parseHtml(html: string, xhtml: boolean, keepsComments: boolean): NodeMaker {
  const escaped = (_: string, text = ''): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const source = withLineFeeds(xhtml ? html.replace(CDATA_OR_INSTRUCTION, escaped) : html);
  const nodes = new NodeMaker(source.length, keepsComments);
  const options = { treeAdapter: nodes.adapter, scriptingEnabled: false };
  const parser = xhtml ? new (xhtmlParser())(options) : new (parse5().Parser)(options);
  if (!source.includes('\0')) {
    parser.tokenizer = new (shortcutTokenizer())(parser, new Shortcut(source, parser, nodes, xhtml));
  }
  parser.tokenizer.write(source, true);
  return nodes;
}

const shortcutTokenizer: () => new (handler: TokenHandler, shortcut: Shortcut) => Tokenizer = lazy(
  () =>
    class extends parse5().Tokenizer {
      readonly #shortcut: Shortcut;

      constructor(handler: TokenHandler, shortcut: Shortcut) {
        super({}, handler);
        this.#shortcut = shortcut;
      }

      protected override _stateData(codePoint: number): void {
        const { html, pos, droppedBufferSize } = this.preprocessor;
        const start = droppedBufferSize + pos;
        if (codePoint === html.charCodeAt(pos)) {
          this._emitCurrentCharacterToken(null);
          const end = this.#shortcut.read(start);
          if (end > start) {
            this.preprocessor.pos += end - start - 1;
            return;
          }
        }
        super._stateData(codePoint);
      }
    },
);

const xhtmlParser: () => new (options: object) => Parser<Nodes> = lazy(() => {
  const { Parser, Token, TokenizerMode } = parse5();
  return class extends Parser<Nodes> {
    constructor(options: object) {
      super(options);
      this.onDoctype({ ...XHTML_DOCTYPE, type: Token.TokenType.DOCTYPE });
    }

    // In XHTML any tag can close itself, and entities count in scripts too.
    override onStartTag(token: Token.TagToken): void {
      super.onStartTag(token);
      if (token.selfClosing && !token.ackSelfClosing) {
        this.tokenizer.state = TokenizerMode.DATA;
        this.onEndTag({ ...token, type: Token.TokenType.END_TAG });
      } else if (this.tokenizer.state !== TokenizerMode.DATA) {
        this.tokenizer.state = TokenizerMode.RCDATA;
      }
    }
  };
});

/** Lists and numbers the elements below `parent`, and caps their depth. */
function index(parent: Element, depth: number, elements: Element[], keepsTemplates: boolean): void {
  if (depth === MAX_DEPTH) flatten(parent);
  for (let node = parent.first; node !== null; node = node.next) {
    if (!node.isElement) continue;
    node.index = elements.length;
    elements.push(node);
    if (node.name === 'template' && node.namespace === 'html' && !keepsTemplates && !isShadowRoot(node)) {
      node.first = node.last = null;
    }
    if (node.first !== null) index(node, depth + 1, elements, keepsTemplates);
    node.end = elements.length;
  }
}

/** Makes every element below `parent` its child, in the same order. Each keeps the text before its first child. */
function flatten(parent: Element): void {
  for (let node = parent.first; node !== null; node = node.next) {
    if (!node.isElement) continue;
    const kept: Node | null = node.first?.isElement === false ? node.first : null;
    for (let child = node.last; child !== null && child !== kept; child = node.last) {
      node.remove(child);
      if (node.name !== 'template') parent.insert(child, node.next);
    }
  }
}
