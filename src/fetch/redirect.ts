import type { CrawlError } from '../../operators/types/record.js';
import type { Hop } from '../../operators/types/request.js';
import type { Onward } from '../frontier/state/redirects.js';

/** Extends a chain to `target`, or says why it must end. A chain may return to a URL whose cookies have changed. */
export function nextHop(hops: Hop[], target: string, cookies: string, maxRedirects: number): Onward | CrawlError {
  const earlier = hops.findLast(({ url }) => url === target);
  if (earlier?.cookies === cookies) return { code: 'redirect-loop', message: `redirects back to ${target}` };
  if (hops.length > maxRedirects) {
    return { code: 'too-many-redirects', message: `more than ${maxRedirects} redirects from ${hops[0]?.url}` };
  }
  return { url: target, hops, cookies, again: earlier !== undefined };
}
