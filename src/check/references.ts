import { tap } from 'rxjs';
import type { Page, Stage } from '../../operators/types/page.js';

/** What a link check keeps of each page, as its record's data. */
export interface PageLinks {
  /** Absolute, with their fragments. One that is no URL stays as it was written. */
  references: string[];
  /** What a fragment may name. */
  anchors: string[];
}

/** The other `link` types name an origin or an endpoint, and not something to fetch. */
const FETCHED_LINKS = 'link[href]:not([rel~=preconnect i], [rel~=dns-prefetch i], [rel~=pingback i], [rel~=profile i])';

const SOURCES: [selector: string, attribute: string][] = [
  [`a[href], area[href], ${FETCHED_LINKS}`, 'href'],
  [':is(img, script, iframe, frame, source, video, audio, track, embed, input[type=image i])[src]', 'src'],
  ['video[poster]', 'poster'],
  ['object[data]', 'data'],
];

/** These lead to no resource, so there is nothing to test. */
const NO_RESOURCE = /^(?:mailto|tel|sms|javascript|data|blob|about):|^\s*$/i;

/** Notes everything that a page refers to, and steers the crawl to all of it. */
export function collectReferences(): Stage {
  return tap((page) => {
    const direct = SOURCES.flatMap(([selector, attribute]) => page.select(selector, attribute));
    const all = new Set([...direct, ...srcsetUrls(page)]);
    const references = [...all].filter((url): url is string => url !== null && !NO_RESOURCE.test(url));
    // The scanner also knows of meta refresh.
    const plain = new Set(references.map((url) => url.split('#', 1)[0]));
    for (const url of page.links) if (!plain.has(url) && !all.has(url)) references.push(url);
    const anchors = [...page.select('[id]', 'id'), ...page.select('a[name]', 'name')] as string[];
    page.links = references;
    Object.assign(page.data, { references, anchors } satisfies PageLinks);
  });
}

/** `select` gives each srcset tidied: absolute URLs, which have no spaces, and ", " between the candidates. */
function srcsetUrls(page: Page): string[] {
  const sets = page.select('img[srcset], source[srcset]', 'srcset');
  return sets.flatMap((set) => set?.split(', ').map((candidate) => candidate.split(' ', 1)[0] as string) ?? []);
}
