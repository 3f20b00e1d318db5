// What a site audit asks of each page.
import { detach } from '../text/detach.js';
import { canonicalUrl } from '../url/canonical.js';
import { UrlResolver } from '../url/resolver.js';
import type { HtmlContent } from './content.js';
import { outputBudget, unlessTooLarge } from './dom/limits.js';
import { declaredMeta } from './dom/meta.js';
import type { Element, Tree } from './dom/nodes.js';
import { collapse, linesOf } from './dom/readable-text.js';
import { resolveLinks } from './links.js';
import { referenceOf } from './scan/scan.js';

export interface Audit {
  description: string | null;
  h1: string | null;
  canonical: string | null;
  /** The distinct texts of the links to each canonical URL. A link with no text has an empty one. */
  links: Map<string, string[]>;
}

/** Undefined for anything but HTML. A page that is too large for a tree has only its links' URLs. */
export function auditOf(content: HtmlContent): Audit | undefined {
  if (content.syntax !== 'html' && content.syntax !== 'xhtml') return undefined;
  return content.once('audit', () => {
    const read = unlessTooLarge(() =>
      content.readTree((tree, resolve) => {
        const { description, canonical } = declaredMeta(tree.elements, resolve);
        const h1 = tree.elements.find(({ name, hidden }) => name === 'h1' && !hidden);
        return {
          description,
          h1: h1 ? detach(labelOf(h1, tree)) : null,
          canonical: canonical && (canonicalUrl(canonical) ?? canonical),
          links: linkTexts(tree, content),
        };
      }),
    );
    const audit = read ?? { description: null, h1: null, canonical: null, links: new Map() };
    // The tree lacks the links of a Refresh header and of `srcdoc` frames. Only a scan, which takes time, finds them.
    const needsScan = !read || content.headers.refresh !== undefined || content.readTree(hasInlineFrame);
    for (const url of (needsScan && unlessTooLarge(() => content.links)) || []) {
      if (url !== content.url && !audit.links.has(url)) audit.links.set(url, ['']);
    }
    return audit;
  });
}

function hasInlineFrame({ elements }: Tree): boolean {
  return elements.some((element) => element.name === 'iframe' && element.attribute('srcdoc'));
}

function linkTexts(tree: Tree, { url, base, charset, contentSource }: HtmlContent): Audit['links'] {
  const resolver = new UrlResolver(base, canonicalUrl(base), contentSource.keepRoutes ?? false);
  const budget = outputBudget();
  const texts = new Map<string, Set<string>>();
  for (const element of tree.elements) {
    const reference = referenceOf(element, element.namespace);
    if (reference === undefined) continue;
    const [target] = resolveLinks([reference], resolver, charset, 0);
    // A table of contents would add a link to the page itself for each heading.
    if (target === undefined || (target === url && reference.includes('#'))) continue;
    const text = labelOf(element, tree);
    budget.spend(base.length + text.length);
    texts.set(target, (texts.get(target) ?? new Set<string>()).add(text));
  }
  return new Map([...texts].map(([target, own]) => [target, [...own]]));
}

/** An element's text, or else what a screen reader would say for its picture or icon. */
function labelOf(element: Element, { elements }: Tree): string {
  const tidy = (text = ''): string => collapse(text).trim();
  const pictureText = (): string | undefined =>
    elements
      .slice(element.index, element.end)
      .find((inner) => inner.attribute('alt'))
      ?.attribute('alt');
  return tidy(linesOf(element)) || tidy(element.attribute('aria-label') || pictureText() || element.attribute('title'));
}
