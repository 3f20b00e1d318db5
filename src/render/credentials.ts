import { registrableDomain } from '../url/domain.js';
import { originOf } from '../url/parts.js';

// The real cookies are in the crawl's jar, which knows nothing of who is asking. Left to itself it would let any
// page act, and read, as the logged-in user. So each site gets a marker cookie in the browser, and the browser
// shows by sending it that its own rules (the site, the credentials mode) allow credentials on a request.
const MARKER = 'rxcrawl-credentials';

export interface MarkerCookie {
  name: string;
  value: string;
  domain: string;
  path: string;
  httpOnly: true;
  sameSite: 'Strict';
}

export function markerFor(pageUrl: string): MarkerCookie {
  const { hostname } = new URL(pageUrl);
  const site = registrableDomain(hostname);
  const domain = site === undefined ? hostname : `.${site}`;
  return { name: MARKER, value: '1', domain, path: '/', httpOnly: true, sameSite: 'Strict' };
}

/** Whether a request that a page makes may carry the crawl's cookies, password and headers. */
export function mayCarrySecrets(pageUrl: string, url: string, headers: Record<string, string>): boolean {
  const page = originOf(pageUrl);
  // The Origin header gives away a last request from the tab's previous page.
  if (originOf(url) === page && (headers.origin ?? page) === page) return true;
  const sameSite = markerFor(url).domain === markerFor(pageUrl).domain;
  return sameSite && (headers.cookie ?? '').split('; ').includes(`${MARKER}=1`);
}

/** The browser's own cookies on a request, among which are any that scripts have set. */
export function cookiesIn({ cookie = '' }: Record<string, string>): string[] {
  return cookie.split('; ').filter((pair) => /^[ -~]+$/.test(pair) && pair !== `${MARKER}=1`);
}

/** The names of the headers that hold secrets, given those that the user set. */
export function secretHeaders(own: Record<string, string> = {}): string[] {
  const names = Object.keys(own).map((name) => name.toLowerCase());
  return ['cookie', 'authorization', ...names.filter((name) => name !== 'user-agent')];
}
