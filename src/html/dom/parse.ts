import type { DefaultTreeAdapterMap, Parser, Token, TreeAdapter } from 'parse5';
import { lazy } from '../../lazy.js';
import { parse5 } from './libraries.js';
import { Budget, MAX_DEPTH, MAX_NODES } from './limits.js';
import { shortcutTokenizer } from './tokenizer.js';
import { isElement, type Tree, type TreeElement, type TreeParent } from './tree.js';

type Adapter = TreeAdapter<DefaultTreeAdapterMap>;

const CDATA = /<!\[CDATA\[([\s\S]*?)(?:\]\]>|$)/g;

/** The tree that a browser builds. Throws a RangeError for a page past the limits. */
export function parseTree(html: string, xml: boolean): Tree {
  const parser = new (pageParser())(countingAdapter(html.length), xml);
  if (!html.includes('\0')) parser.tokenizer = new (shortcutTokenizer())(parser.options, parser);
  const source = html.includes('\r') ? html.replace(/\r\n?/g, '\n') : html;
  parser.tokenizer.write(xml ? source.replace(CDATA, (_, text: string) => escapeText(text)) : source, true);
  const elements: TreeElement[] = [];
  index(parser.document, 0, elements);
  return { root: parser.document, elements };
}

function escapeText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
}

const pageParser: () => new (treeAdapter: Adapter, xml: boolean) => Parser<DefaultTreeAdapterMap> = lazy(() => {
  const { Parser, InsertionMode, Token, TokenizerMode } = parse5();

  return class extends Parser<DefaultTreeAdapterMap> {
    readonly #xml: boolean;

    constructor(treeAdapter: Adapter, xml: boolean) {
      super({ treeAdapter });
      this.#xml = xml;
      if (xml) this.onDoctype({ ...XHTML_DOCTYPE, type: Token.TokenType.DOCTYPE });
    }

    override onStartTag(token: Token.TagToken): void {
      // A <noscript> holds real markup, since no script runs; but a tracking pixel in one must not end the head.
      this.options.scriptingEnabled = this.insertionMode <= InsertionMode.IN_HEAD;
      super.onStartTag(token);
      if (!this.#xml) return;
      // In XHTML any tag can close itself, and entities count in scripts too.
      if (token.selfClosing && !token.ackSelfClosing) {
        this.tokenizer.state = TokenizerMode.DATA;
        this.onEndTag({ ...token, type: Token.TokenType.END_TAG });
      } else if (this.tokenizer.state !== TokenizerMode.DATA) {
        this.tokenizer.state = TokenizerMode.RCDATA;
      }
    }
  };
});

// XHTML has no quirks mode, whatever it declares.
const XHTML_DOCTYPE = { name: 'html', forceQuirks: false, publicId: null, systemId: null, location: null };

function countingAdapter(pageLength: number): Adapter {
  const { defaultTreeAdapter } = parse5();
  const nodes = new Budget(MAX_NODES, `The page has more than ${MAX_NODES / 1e6} million elements and comments.`);
  // Unclosed formatting tags are copied into every later paragraph, so a small page can describe a huge tree.
  const markup = new Budget(1e6 + 10 * pageLength, 'Unclosed tags make the page over ten times its own size.');
  return {
    ...defaultTreeAdapter,
    createElement(tagName, namespaceURI, attrs): TreeElement {
      nodes.spend(1);
      markup.spend(tagName.length + 2);
      for (const { name, value } of attrs) markup.spend(name.length + value.length);
      return {
        nodeName: tagName,
        tagName,
        attrs,
        namespaceURI,
        childNodes: [],
        parentNode: null,
        previousElement: null,
      };
    },
    createCommentNode(data): DefaultTreeAdapterMap['commentNode'] {
      nodes.spend(1);
      return defaultTreeAdapter.createCommentNode(data);
    },
  };
}

/** Lists the elements, links each to the one before it, and caps their depth. */
function index(parent: TreeParent, depth: number, elements: TreeElement[]): void {
  if (depth === MAX_DEPTH) flatten(parent);
  let previous: TreeElement | null = null;
  for (const node of parent.childNodes) {
    if (!isElement(node)) continue;
    node.previousElement = previous;
    previous = node;
    elements.push(node);
    if (node.content) index(node.content, depth + 1, []);
    else index(node, depth + 1, elements);
  }
}

/** Makes every element below `parent` its child, in the same order. Each keeps the text before its first child. */
function flatten(parent: TreeParent): void {
  const waiting = parent.childNodes.reverse();
  parent.childNodes = [];
  for (let node = waiting.pop(); node !== undefined; node = waiting.pop()) {
    node.parentNode = parent;
    parent.childNodes.push(node);
    if (!isElement(node)) continue;
    if (node.content) node.content.childNodes = [];
    const firstElement = node.childNodes.findIndex(isElement);
    if (firstElement !== -1) for (const child of node.childNodes.splice(firstElement).reverse()) waiting.push(child);
  }
}
