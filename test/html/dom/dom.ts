import { PageDom } from '../../../src/html/dom/page-dom.js';

export const BASE = 'https://site.test/docs/';

export function dom(html, { base = BASE, ...more } = {}) {
  const resolve = (reference) => URL.parse(reference, base)?.href;
  return new PageDom({ url: `${BASE}page`, html, base, contentSelector: undefined, xml: false, resolve, ...more });
}
