import { each } from '../../operators/each.js';
import { keyword } from '../../operators/keyword.js';
import { parseRule, select } from '../../operators/select.js';
import { type OptionsOf, readOptions, type Values } from './options.js';

export interface ContentSettings
  extends Pick<Values, 'keywordIn' | 'content' | 'fields' | 'each' | 'follow' | 'accept'> {
  /** The `select` rules. */
  rules: string[];
  hasUserStages: boolean;
  keywords: (string | RegExp)[];
  selectedNames: string[];
  /** The built-in stages that the options ask for, and then the user's. */
  stages: Values['stages'];
}

/** The settings for reading a saved crawl. */
export type ExportSettings = ContentSettings &
  Pick<Values, 'history' | 'include' | 'exclude' | 'format' | 'output' | 'force'>;

export function readExportSettings(options: OptionsOf<'export'>): ExportSettings {
  const values = readOptions(options, 'export');
  return { ...values, ...contentSettingsOf(values) };
}

export function contentSettingsOf(values: Values): ContentSettings {
  const { keywordIn, content, select: rules, each: items } = values;
  const keywords = [...values.keyword, ...values.keywordRegex];
  return {
    keywords,
    keywordIn,
    content,
    fields: [...new Set(values.fields)],
    rules,
    follow: values.follow,
    accept: values.accept,
    hasUserStages: values.stages.length > 0,
    each: items,
    selectedNames: rules.map((rule) => parseRule(rule).name),
    stages: [
      ...(keywords.length > 0 ? [keyword(keywords, keywordIn)] : []),
      ...(items !== undefined ? [each(items, rules)] : rules.length > 0 ? [select(rules)] : []),
      ...values.stages,
    ],
  };
}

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
