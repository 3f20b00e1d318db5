import { keyword } from '../../operators/keyword.js';
import { parseRule, select } from '../../operators/select.js';
import type { Stage } from '../../operators/types/page.js';
import type { Fields } from '../../operators/types/record.js';
import { checkSelector } from '../html/dom/page-dom.js';
import type { OptionReader } from './option-reader.js';
import { type ContentOptions, DEFAULTS, FIELDS } from './options.js';

export interface ContentSettings {
  keywords: (string | RegExp)[];
  keywordIn: 'text' | 'html';
  content: string | undefined;
  fields: (keyof Fields)[];
  selectedNames: string[];
  /** The built-in stages that the options ask for, and then the user's. */
  stages: Stage[];
}

export function readSelector<O extends object>(read: OptionReader<O>, name: keyof O & string): string | undefined {
  const selector = read.text(name);
  if (selector !== undefined) read.attempt(name, () => checkSelector(selector));
  return selector;
}

export function readContentSettings(read: OptionReader<ContentOptions>): ContentSettings {
  const keywords = [...read.texts('keyword'), ...read.patterns('keywordRegex')];
  const keywordIn = read.choice('keywordIn', ['text', 'html'], read.raw('keywordIn') ?? DEFAULTS.keywordIn);
  const rules = read.pairs('select', '=');
  const selectedNames = read.attempt('select', () => namesOf(rules));
  const own = read.list('stages') as Stage[];
  if (own.some((stage) => typeof stage !== 'function')) read.refuse('stages', 'must be RxJS operators');
  return {
    keywords,
    keywordIn,
    content: readSelector(read, 'content'),
    fields: [...new Set(read.texts('fields').map((field) => read.choice('fields', FIELDS, field)))],
    selectedNames,
    stages: [
      ...(keywords.length > 0 ? [read.attempt('keyword', () => keyword(keywords, keywordIn))] : []),
      ...(rules.length > 0 ? [select(rules)] : []),
      ...own,
    ],
  };
}

function namesOf(rules: string[]): string[] {
  const names: string[] = [];
  for (const { name, selector } of rules.map(parseRule)) {
    checkSelector(selector);
    if (names.includes(name)) throw new Error(`the name "${name}" is used twice`);
    names.push(name);
  }
  return names;
}
