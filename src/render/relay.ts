import type { HttpRequest } from '../http/types.js';
import { canonicalUrl } from '../url/canonical.js';
import { originOf } from '../url/parts.js';
import { type AssetCache, type Fetched, isReusable } from './asset-cache.js';
import type { Clock } from './clock.js';
import { cookiesIn, mayCarrySecrets, secretHeaders } from './credentials.js';
import { type Fulfilment, fulfilment, type PausedRequest } from './protocol.js';
import type { RenderOptions, RenderRequest } from './types.js';

const MAX_REQUESTS = 1000;
/** All of a page's requests together may bring this many times the limit for one body. */
const MAX_BODIES = 4;
const ASSETS = new Set(['Script', 'Stylesheet']);
/** A worker's script is `Other`. */
const DATA = new Set(['XHR', 'Fetch', 'Preflight', 'Other']);
const MEDIA = /^(?:image|font|audio|video)\/|^text\/event-stream/;
/** The crawl's client decides these. */
const CLIENT_HEADERS = /^(?:cookie|user-agent|accept-encoding|host|connection|content-length|sec-ch-.*)$/;
/** Lets a tab reuse an asset, already compiled, without asking us again. */
const KEEP_IN_TAB = { 'cache-control': 'max-age=86400' };

function isNeeded(resourceType: string, headers: Record<string, string>): boolean {
  if ('sec-purpose' in headers || 'service-worker' in headers) return false;
  return ASSETS.has(resourceType) || (DATA.has(resourceType) && !MEDIA.test(headers.accept ?? ''));
}

/** Carries one page's requests from the browser to the crawl's client, and the answers back. */
export class Relay {
  readonly #page: RenderRequest;
  readonly #options: RenderOptions;
  readonly #cache: AssetCache;
  readonly #clock: Clock;
  #requests = 0;
  #bytes = 0;
  #closed = false;

  constructor(page: RenderRequest, options: RenderOptions, cache: AssetCache, clock: Clock) {
    this.#page = page;
    this.#options = options;
    this.#cache = cache;
    this.#clock = clock;
  }

  /** Undefined for a request that is refused or fails. The page's clock waits only for a request that is `awaited`. */
  async answer({ request, resourceType }: PausedRequest, awaited: boolean): Promise<Fulfilment | undefined> {
    const url = canonicalUrl(request.url);
    const given = Object.entries(request.headers).map(([name, value]) => [name.toLowerCase(), value] as const);
    const browserHeaders = Object.fromEntries(given);
    if (url === undefined || !isNeeded(resourceType, browserHeaders)) return undefined;

    const trusted = mayCarrySecrets(this.#page.url, url, browserHeaders);
    const withheld = trusted ? [] : secretHeaders(this.#options.headers);
    const parts = request.postDataEntries?.map(({ bytes = '' }) => Buffer.from(bytes, 'base64'));
    const outgoing: HttpRequest = {
      url,
      method: request.method,
      headers: Object.fromEntries([
        // An empty value takes the client's own header away.
        ...withheld.map((name) => [name, '']),
        ...given.filter(([name]) => !CLIENT_HEADERS.test(name)),
      ]),
      scriptCookies: trusted ? cookiesIn(browserHeaders) : undefined,
      body: parts && Buffer.concat(parts),
      wantsBody: (_, mediaType) => !MEDIA.test(mediaType ?? ''),
      side: true,
    };
    if (!ASSETS.has(resourceType)) return (await this.#fetch(outgoing, awaited, false)).response;
    // Whether a page may read an answer depends on who asked, and how.
    const key = `${trusted} ${browserHeaders.origin} ${url}`;
    return this.#cache.get(
      key,
      () => this.#fetch(outgoing, awaited, true),
      (shared) => shared.finally(this.#clock.hold()),
    );
  }

  close(): void {
    this.#closed = true;
  }

  async #fetch(request: HttpRequest, awaited: boolean, isAsset: boolean): Promise<Fetched> {
    if (this.#closed) return { response: undefined, reusable: false };
    if (++this.#requests > MAX_REQUESTS || this.#bytes > MAX_BODIES * this.#options.maxBodyBytes) {
      return this.#failed(request, 'the page has asked for too much');
    }
    const letClockRun = awaited ? this.#clock.hold() : (): void => {};
    const reply = await this.#page.send({ ...request, onStart: letClockRun }).finally(letClockRun);
    if (reply.kind === 'failure') return this.#failed(request, reply.error.message);
    const { status, headers, location, body } = reply;
    this.#bytes += body?.length ?? 0;
    const reusable = isAsset && isReusable(reply);
    // The browser follows a redirect itself, so each hop comes back here and meets its CORS rules.
    const passed = { ...headers, ...(location && { location }), ...(reusable && KEEP_IN_TAB) };
    const cookies = !isAsset && originOf(request.url) === originOf(this.#page.url) ? this.#page.cookies() : [];
    return { response: fulfilment(status, passed, body, cookies), reusable };
  }

  #failed({ url }: HttpRequest, reason: string): Fetched {
    if (!this.#closed) this.#options.log.info?.(`${this.#page.url} did not get ${url}: ${reason}`);
    return { response: undefined, reusable: false };
  }
}
