import { entities } from './libraries.js';

// Most sites use only these few, and so never load the table of two thousand. Their first letters tell them apart.
const COMMON = new Map(
  Object.entries({ '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&nbsp;': '\xa0' }).map(
    ([reference, character]) => [reference.charCodeAt(1), { reference, character }],
  ),
);
const STARTS_REFERENCE = /[#a-zA-Z]/;

/** Decodes `&amp;` and its kin. In an attribute, `&copy=2` is a query parameter and stays. */
export function decodeReferences(text: string, place: 'text' | 'attribute'): string {
  let decoded = '';
  let from = 0;
  for (let at = text.indexOf('&'); at !== -1 && at + 1 < text.length; at = text.indexOf('&', at + 1)) {
    const common = COMMON.get(text.charCodeAt(at + 1));
    if (common !== undefined && text.startsWith(common.reference, at)) {
      decoded += text.slice(from, at) + common.character;
      from = at + common.reference.length;
    } else if (STARTS_REFERENCE.test(text[at + 1] as string)) {
      return place === 'text' ? entities().decodeHTML(text) : entities().decodeHTMLAttribute(text);
    }
  }
  return from === 0 ? text : decoded + text.slice(from);
}
