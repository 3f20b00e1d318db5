import type { Settings } from '../../options/settings.js';
import { looksLikeLogout } from '../../url/logout.js';
import { isTrap, MAX_URL_LENGTH } from '../../url/repeats.js';
import type { QueuedRequest } from './queue.js';
import type { Entry, SkipReason } from './schema.js';
import { Scope } from './scope.js';

/** Decides which URLs belong to the crawl. robots.txt has its say later, when a URL's turn comes. */
export class UrlFilter {
  readonly scope: Scope;
  readonly limitsDepth: boolean;
  readonly takesSitemaps: boolean;
  readonly maxPages: number;
  readonly maxRedirects: number;
  readonly #settings: Settings;

  constructor(settings: Settings) {
    this.scope = new Scope(settings.scope);
    this.limitsDepth = Number.isFinite(settings.depth);
    this.takesSitemaps = settings.sitemap;
    this.maxPages = settings.maxPages;
    this.maxRedirects = settings.maxRedirects;
    this.#settings = settings;
  }

  refusal(
    { url, sitemap }: Pick<QueuedRequest, 'url' | 'sitemap'>,
    { depth, root }: Pick<Entry, 'depth' | 'root'>,
  ): SkipReason | undefined {
    const settings = this.#settings;
    if (root === 'typed') return undefined;
    if (url.length > MAX_URL_LENGTH) return 'too-long';
    if (sitemap) return isTrap(url) ? 'trap' : undefined;
    if (!settings.testOutside && !this.scope.has(url)) return 'scope';
    if (settings.loggedIn && looksLikeLogout(url)) return 'logout';
    if (settings.exclude.some((pattern) => pattern.test(url))) return 'exclude';
    // A root that redirects must still lead somewhere, whatever the links that are wanted from there.
    if (!root && settings.include.length > 0 && !settings.include.some((pattern) => pattern.test(url)))
      return 'include';
    if (isTrap(url)) return 'trap';
    return depth > settings.depth ? 'depth' : undefined;
  }

  /** Why a queued request is not to be sent after all, now that it is next. */
  refusalNow(request: QueuedRequest): SkipReason | undefined {
    return !request.revisit && request.depth > this.#settings.depth ? 'depth' : undefined;
  }

  /** Whether a URL is only to be tested: asked for, with its body neither read nor followed. */
  isOutside(url: string): boolean {
    return this.#settings.testOutside && !this.scope.has(url);
  }
}
