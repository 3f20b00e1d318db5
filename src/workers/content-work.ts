import { parseRule } from '../../operators/select.js';
import type { HtmlContent } from '../html/content.js';
import { outlineOf } from '../refresh/outline.js';

/** What the built-in stages and fields will ask of each page. */
export interface ContentWork {
  keywords: (string | RegExp)[];
  keywordIn: 'text' | 'html';
  fields: readonly string[];
  /** The `select` rules. */
  rules: string[];
  each?: string | undefined;
  follow?: string | undefined;
  /** Whether a refresh will read `comparedText` and the outline. */
  compares?: boolean | undefined;
}

const TREE_FIELDS = ['text', 'markdown', 'meta'] as const;

export function hasWork({ keywords, fields, rules, each, follow, compares }: ContentWork): boolean {
  const hasSelectors = rules.length > 0 || each !== undefined || follow !== undefined;
  return keywords.length > 0 || hasSelectors || compares === true || TREE_FIELDS.some((name) => fields.includes(name));
}

/** Makes a function that asks a page all that the stages will, so that its `findings` hold the answers. */
export function performer(work: ContentWork): (content: HtmlContent) => void {
  const { keywords, keywordIn, fields, each, follow, compares } = work;
  const rules = work.rules.map(parseRule);
  const wanted = TREE_FIELDS.filter((name) => fields.includes(name));
  return (content) => {
    if (follow !== undefined) content.linksIn(follow);
    if (compares) void [content.comparedText, outlineOf(content)];
    const isKept = keywords.length === 0 || content.search(keywords, keywordIn).length > 0;
    if (isKept && (rules.length > 0 || each !== undefined)) content.selectEach(each, rules);
    if (isKept) for (const name of wanted) void content[name];
    void content.matchedSelectors;
    if (!compares && !(isKept && wanted.includes('text'))) content.forgetText();
  };
}
