import { keyword } from '../../operators/keyword.js';
import { parseRule, select } from '../../operators/select.js';
import type { OptionReader } from './option-reader.js';
import { type ContentOptions, type OptionsOf, readOptions, type Values } from './options.js';

export interface ContentSettings
  extends Pick<Values, 'keywordIn' | 'content' | 'fields' | 'each' | 'follow' | 'accept'> {
  /** The `select` rules. */
  rules: string[];
  select: string[];
  hasUserStages: boolean;
  keywords: (string | RegExp)[];
  selectedNames: string[];
  /** The built-in stages that the options ask for, and then the user's. */
  stages: Values['stages'];
  /** The user's alone. */
  ownStages: Values['stages'];
}

/** The settings for reading a saved crawl. */
export type ExportSettings = ContentSettings & Pick<Values, 'history' | 'include' | 'exclude' | 'format' | 'output'>;

export function readExportSettings(options: OptionsOf<'export'>): ExportSettings {
  const values = readOptions(options, 'export');
  return { ...values, ...contentSettingsOf(values) };
}

export function contentSettingsOf(values: Values): ContentSettings {
  const { keywordIn, content, select: rules, each } = values;
  const keywords = [...values.keyword, ...values.keywordRegex];
  return {
    keywords,
    keywordIn,
    content,
    fields: [...new Set(values.fields)],
    rules,
    select: rules,
    follow: values.follow,
    accept: values.accept,
    hasUserStages: values.stages.length > 0,
    each,
    selectedNames: rules.map((rule) => parseRule(rule).name),
    stages: [
      ...(keywords.length > 0 ? [keyword(keywords, keywordIn)] : []),
      ...(rules.length > 0 ? [select(rules)] : []),
      ...values.stages,
    ],
    ownStages: values.stages,
  };
}

export function readContentSettings(read: OptionReader<ContentOptions>): ContentSettings {
  return readExportSettings(read.options);
}
