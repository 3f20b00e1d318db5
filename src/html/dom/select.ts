import type { Selected, SelectRule } from '../../../operators/types/content.js';
import { detach } from '../../text/detach.js';
import { type Resolve, resolvedAttribute } from './attributes.js';
import { outputBudget } from './limits.js';
import type { Element, Tree } from './nodes.js';
import { collapse, linesOf } from './readable-text.js';
import { Query } from './selector.js';

const OWN_TEXT: SelectRule = { name: 'text', all: false, selector: ':scope', attribute: undefined };

/** Takes values from a tree, and adds each selector that finds something to `matched`. */
export class Selection {
  readonly #tree: Tree;
  readonly #resolve: Resolve;
  readonly #matched: Set<string>;
  readonly #budget = outputBudget();

  constructor(tree: Tree, resolve: Resolve, matched: Set<string>) {
    this.#tree = tree;
    this.#resolve = resolve;
    this.#matched = matched;
  }

  elements(selector: string): Element[] {
    return this.#find(new Query(this.#tree, selector));
  }

  /** Each match's text, or its attribute: null where it has none of that name. */
  values(selector: string, attribute: string | undefined): (string | null)[] {
    return this.elements(selector).map((element) => this.#valueOf(element, attribute));
  }

  /** An object of the rules' values for each match of `each`, or just one for the whole page. */
  objects(each: string | undefined, given: readonly SelectRule[]): Selected[] {
    const rules = (given.length === 0 && each !== undefined ? [OWN_TEXT] : given).map((rule) => ({
      ...rule,
      query: new Query(this.#tree, rule.selector),
    }));
    return (each === undefined ? [undefined] : this.elements(each)).map((scope) => {
      const entries = rules.map(({ name, all, attribute, query }) => {
        this.#budget.spend(name.length + 8);
        const values = this.#find(query, scope, all ? undefined : 1).map((match) => this.#valueOf(match, attribute));
        return [name, all ? values : (values[0] ?? null)];
      });
      return Object.fromEntries(entries);
    });
  }

  #find(query: Query, scope?: Element, limit?: number): Element[] {
    const found = query.find(scope, limit);
    if (found.length > 0) this.#matched.add(query.selector);
    return found;
  }

  #valueOf(element: Element, attribute: string | undefined): string | null {
    const value =
      attribute === undefined ? linesOf(element) : resolvedAttribute(element, attribute.toLowerCase(), this.#resolve);
    if (value === undefined) return null;
    this.#budget.spend(value.length);
    return detach(attribute === undefined ? collapse(value).trim() : value);
  }
}
