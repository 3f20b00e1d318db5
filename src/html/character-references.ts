import { entities } from './libraries.js';

const COMMON: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&nbsp;': '\xa0' };
const COMMON_REFERENCES = new RegExp(Object.keys(COMMON).join('|'), 'g');
const UNCOMMON_REFERENCE = new RegExp(`(?!${COMMON_REFERENCES.source})&[#a-zA-Z]`);

/** Decodes `&amp;` and its kin. In an attribute, `&copy=2` is a query parameter and stays. */
export function decodeReferences(text: string, place: 'text' | 'attribute'): string {
  if (!text.includes('&')) return text;
  // Most sites use only these few, and so never load the table of two thousand.
  if (!UNCOMMON_REFERENCE.test(text)) return text.replace(COMMON_REFERENCES, (name) => COMMON[name] as string);
  return place === 'text' ? entities().decodeHTML(text) : entities().decodeHTMLAttribute(text);
}
