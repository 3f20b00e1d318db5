import type { PageMeta } from '../../../operators/types/record.js';
import { type Resolve, resolvedAttribute } from './attributes.js';
import { documentOf } from './document.js';
import type { DomSource } from './dom-source.js';
import { parse5 } from './libraries.js';
import { outputBudget } from './limits.js';
import { markdownOf } from './markdown/convert.js';
import { metaOf } from './meta.js';
import { parseTree } from './parse.js';
import { matches } from './selector.js';
import { detach, textOf } from './text.js';
import { outermost, type Tree } from './tree.js';

export type { DomSource } from './dom-source.js';
export { checkSelector } from './selector.js';

/** Everything about a page that needs its tree. The page is parsed once, on first use. */
export class PageDom {
  readonly #source: DomSource;
  readonly #resolve: Resolve = (reference) => this.#source.resolve(reference);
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
    this.#markdown ??= detach(markdownOf(this.#tree, this.#source.contentSelector, this.#resolve));
    return this.#markdown;
  }

  get meta(): PageMeta {
    this.#meta ??= metaOf(this.#tree, this.#resolve);
    return this.#meta;
  }

  /** Each match's text, or its attribute: null where it has none of that name. */
  select(selector: string, attribute?: string): (string | null)[] {
    const name = attribute?.toLowerCase();
    const budget = outputBudget();
    return matches(this.#tree, selector).map((element) => {
      const value = name === undefined ? textOf(element) : resolvedAttribute(element, name, this.#resolve);
      if (value === undefined) return null;
      budget.spend(value.length);
      return detach(value);
    });
  }

  /** The outer HTML of the outermost matches, one after another. */
  htmlIn(selector: string): string {
    const elements = outermost(matches(this.#tree, selector));
    return elements.map((element) => parse5().serializeOuter(element, { scriptingEnabled: false })).join('');
  }

  get #tree(): Tree {
    this.#parsed ??= parseTree(this.#source.html, this.#source.xml);
    return this.#parsed;
  }
}
