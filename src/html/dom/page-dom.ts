import type { PageMeta } from '../../../operators/types/record.js';
import { detach } from '../../text/detach.js';
import { markdownOf } from '../markdown/convert.js';
import { type Resolve, resolvedAttribute } from './attributes.js';
import { documentOf } from './document.js';
import type { DomSource } from './dom-source.js';
import { parse5 } from './libraries.js';
import { outputBudget } from './limits.js';
import { metaOf } from './meta.js';
import { parseTree } from './parse.js';
import { matches } from './selector.js';
import { collapse, linesOf } from './text.js';
import { outermost, type Tree } from './tree.js';

export type { DomSource } from './dom-source.js';
export { checkSelector } from './selector.js';

/** Everything about a page that needs its tree. The page is parsed once, on first use. */
export class PageDom {
  readonly #source: DomSource;
  #parsed: Tree | undefined;
  #document: Document | undefined;
  #markdown: string | undefined;
  #meta: PageMeta | undefined;

  constructor(source: DomSource) {
    this.#source = source;
  }

  get document(): Document {
    this.#document ??= documentOf(this.#tree, this.#source);
    return this.#document;
  }

  get markdown(): string {
    this.#markdown ??= detach(markdownOf(this.#tree, this.#source.contentSelector, this.#resolver()));
    return this.#markdown;
  }

  get meta(): PageMeta {
    this.#meta ??= metaOf(this.#tree, this.#resolver());
    return this.#meta;
  }

  /** Each match's text, or its attribute: null where it has none of that name. */
  select(selector: string, attribute?: string): (string | null)[] {
    const name = attribute?.toLowerCase();
    const budget = outputBudget();
    const resolve = this.#resolver();
    return matches(this.#tree, selector).map((element) => {
      const value = name === undefined ? linesOf(element) : resolvedAttribute(element, name, resolve);
      if (value === undefined) return null;
      budget.spend(value.length);
      return detach(name === undefined ? collapse(value).trim() : value);
    });
  }

  /** The outer HTML of the outermost matches, with a line break between them so that their words stay apart. */
  htmlIn(selector: string): string {
    const elements = outermost(matches(this.#tree, selector));
    return elements.map((element) => parse5().serializeOuter(element, { scriptingEnabled: false })).join('\n');
  }

  /** Each URL repeats the page's base, which may be of any length. */
  #resolver(): Resolve {
    const budget = outputBudget();
    return (reference): string | undefined => {
      budget.spend(this.#source.base.length);
      return this.#source.resolve(reference);
    };
  }

  get #tree(): Tree {
    this.#parsed ??= parseTree(this.#source.html, this.#source.xml);
    return this.#parsed;
  }
}
