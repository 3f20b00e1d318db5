import type { PageMeta } from '../../../operators/types/record.js';
import { detach } from '../../text/detach.js';
import type { Resolve } from './attributes.js';
import type { Element, Tree } from './nodes.js';
import { collapse } from './readable-text.js';
import { jsonLdOf } from './structured-data.js';

const OPEN_GRAPH_URL = /^(url|(image|audio|video)(:(secure_)?url)?)$/;

/** What a page says about itself. Where it says a thing twice, the first counts. */
export function metaOf(tree: Tree, resolve: Resolve): PageMeta {
  const { elements } = tree;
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
    jsonLd: jsonLdOf(tree),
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
