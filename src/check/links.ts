// What a check takes from each HTML, SVG and CSS file.
import { HtmlContent } from '../html/content.js';
import { anchorsIn, type Reference, type ReferenceSource, referencesIn } from '../html/references/references.js';
import { refreshTarget } from '../html/refresh.js';

/** A URL without its fragment, and the distinct fragments that a file gives it; '' stands for none. */
export type Link = [target: string, fragments: string[]];

/** What a link's fragment may name in a file. */
export interface Anchors {
  ids: string[];
  /** Where the page sends its reader on to. Such a stub has none of the ids that links to it name. */
  refresh?: string | undefined;
}

/** These lead to no resource. Cloudflare's script turns the last back into the mail address that it stands for. */
const NOTHING_TO_TEST = /^(?:mailto|tel|sms|javascript|data|blob|about):|\/cdn-cgi\/l\/email-protection$/i;
const ROUTE = /#!?\/./;
const MAY_REFRESH = /http-equiv\s*=\s*["']?refresh/i;
const STUB_HEAD_BYTES = 8192;

/**
 * Calls `visit` for each reference that can be tested. Its target is absolute, or as written if it is no URL.
 * With `keepRoutes`, an app's `#/cart` is part of the target.
 */
export function forEachLink(
  source: ReferenceSource,
  keepRoutes: boolean,
  visit: (target: string, fragment: string, reference: Reference) => void,
): void {
  // Style sheets give fonts made-up fragments, for the sake of old browsers.
  const hasFragments = !source.headers['content-type']?.toLowerCase().startsWith('text/css');
  const hashIn = (url: string): number => (keepRoutes && ROUTE.test(url) ? -1 : url.indexOf('#'));
  // Most of a page's references differ only in their fragments, and resolving is the costly part.
  const targets = new Map<string, string | undefined>();
  for (const reference of referencesIn(source)) {
    const { written } = reference;
    const hash = hashIn(written);
    const path = hash === -1 ? written : written.slice(0, hash);
    let target = targets.get(path);
    if (target === undefined && !targets.has(path)) {
      const url = reference.url ?? path;
      target = hash === -1 ? url : (url.split('#', 1)[0] as string);
      if (NOTHING_TO_TEST.test(target)) target = undefined;
      targets.set(path, target);
    }
    if (target === undefined) continue;
    visit(target, hash === -1 || !hasFragments ? '' : written.slice(hash + 1).trimEnd(), reference);
  }
}

export function linksIn(source: ReferenceSource, keepRoutes: boolean): Link[] {
  const links = new Map<string, Set<string>>();
  forEachLink(source, keepRoutes, (target, fragment) => {
    const fragments = links.get(target);
    if (fragments === undefined) links.set(target, new Set([fragment]));
    else fragments.add(fragment);
  });
  return Array.from(links, ([target, fragments]) => [target, [...fragments]]);
}

export function anchorsOf(source: ReferenceSource): Anchors {
  return { ids: anchorsIn(source), refresh: refreshOf(source) };
}

function refreshOf(source: ReferenceSource): string | undefined {
  const header = source.headers.refresh;
  if (header === undefined && !MAY_REFRESH.test(source.body.toString('latin1', 0, STUB_HEAD_BYTES))) return undefined;
  const page = new HtmlContent(source);
  const target = refreshTarget(header ?? page.select('meta[http-equiv=refresh i]', 'content')[0] ?? '');
  return target === undefined ? undefined : page.resolve(target);
}
