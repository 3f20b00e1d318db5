import { parseRule } from '../../operators/select.js';
import type { ContentSettings } from './content.js';

/** Finds the selectors in the options that match on no page: a typing mistake, or a site that was redesigned. */
export class SelectorWatch {
  /** Each is a flag as the user would write it, and its selector. */
  #unmatched: [flag: string, selector: string][];
  #hasSeenPages = false;

  constructor({ content, follow, each, rules }: Pick<ContentSettings, 'content' | 'follow' | 'each' | 'rules'>) {
    const single = Object.entries({ content: content === 'auto' ? undefined : content, follow, each });
    this.#unmatched = [
      ...single.flatMap(([name, css]): [string, string][] => (css === undefined ? [] : [[`--${name} ${css}`, css]])),
      ...rules.map((rule): [string, string] => [`--select ${rule}`, parseRule(rule).selector]),
    ];
  }

  /** Takes a page that has been through the stages. It costs nothing once every selector has matched. */
  saw(page: { readonly matchedSelectors: ReadonlySet<string> }): void {
    if (this.#unmatched.length === 0) return;
    const matched = page.matchedSelectors;
    this.#hasSeenPages = true;
    this.#unmatched = this.#unmatched.filter(([, selector]) => !matched.has(selector));
  }

  /** A sentence for each selector that never matched. */
  notes(): string[] {
    return this.#hasSeenPages ? this.#unmatched.map(([flag]) => `${flag} matched on no page.`) : [];
  }
}
