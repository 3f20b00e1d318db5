import type { PageMeta } from '../../../operators/types/record.js';
import { detach } from '../../text/detach.js';
import type { Resolve } from './attributes.js';
import type { Element, Tree } from './nodes.js';
import { collapse, linesOf } from './readable-text.js';

// JSON.parse takes any depth, but JSON.stringify overflows the stack, and the record would then be lost.
const MAX_JSON_DEPTH = 100;
const OPEN_GRAPH_URL = /^(url|(image|audio|video)(:(secure_)?url)?)$/;

/** What a page says about itself. Where it says a thing twice, the first counts. */
export function metaOf({ elements }: Tree, resolve: Resolve): PageMeta {
  const named = (name: string): Element[] => elements.filter((element) => element.name === name);
  const [html] = elements;
  const metas = named('meta');
  const description = metas.find((meta) => keyword(meta, 'name') === 'description' && tidy(meta, 'content'));
  const canonical = named('link').find(
    (link) => keyword(link, 'rel').split(' ').includes('canonical') && link.attribute('href') !== undefined,
  );
  const canonicalUrl = canonical && resolve(canonical.attribute('href') ?? '');
  return {
    lang: (html && (tidy(html, 'lang') || tidy(html, 'xml:lang'))) || null,
    description: description ? tidy(description, 'content') : null,
    canonical: canonicalUrl ? detach(canonicalUrl) : null,
    openGraph: openGraphOf(metas, resolve),
    jsonLd: named('script')
      .filter((script) => /^application\/ld\+json ?(;|$)/.test(keyword(script, 'type')))
      .flatMap((script) => jsonLdItems(linesOf(script))),
  };
}

function tidy(element: Element, name: string): string {
  return detach(collapse(element.attribute(name) ?? '').trim());
}

function keyword(element: Element, name: string): string {
  return tidy(element, name).toLowerCase();
}

function openGraphOf(metas: Element[], resolve: Resolve): Record<string, string> {
  const properties = new Map<string, string>();
  for (const meta of metas) {
    // Many sites write `name` where the protocol asks for `property`.
    const name = [keyword(meta, 'property'), keyword(meta, 'name')].find((key) => key.startsWith('og:'))?.slice(3);
    const content = tidy(meta, 'content');
    if (!name || !content || properties.has(name)) continue;
    properties.set(name, OPEN_GRAPH_URL.test(name) ? detach(resolve(content) ?? content) : content);
  }
  return Object.fromEntries(properties);
}

/** A block's item, or its items where it is an array; none where it is not JSON. */
function jsonLdItems(source: string): unknown[] {
  // Sites wrap blocks in CDATA or comment marks, and leave raw line breaks inside strings.
  const json = source.replace(/^[\s/*]*<!\[CDATA\[/, '').replace(/[\t\n]/g, ' ');
  const body = json.slice(json.search(/[[{]/)).replace(/\]\]>[\s*/]*$/, '');
  try {
    const value: unknown = JSON.parse(body.slice(0, body.lastIndexOf(body.startsWith('{') ? '}' : ']') + 1));
    return isShallow(value, MAX_JSON_DEPTH) ? [value].flat() : [];
  } catch {
    return [];
  }
}

function isShallow(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1));
}
