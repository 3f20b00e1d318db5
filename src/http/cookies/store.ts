export interface StoredCookie {
  name: string;
  value: string;
  /** Without a leading dot. */
  domain: string;
  hostOnly: boolean;
  path: string;
  secure: boolean;
  httpOnly: boolean;
  /** In milliseconds since 1970; infinite for a session cookie. */
  expiresAt: number;
}

export const MAX_COOKIES_PER_DOMAIN = 180;
const MAX_SHELF_BYTES = 8 * 1024 * 1024;
const OVERHEAD_BYTES = 250;

function weigh(cookies: readonly StoredCookie[] = []): number {
  return cookies.reduce(
    (sum, { name, value, path }) => sum + OVERHEAD_BYTES + name.length + value.length + path.length,
    0,
  );
}

/** Cookies by domain. When it is full, the domain that has gone longest without a request loses its cookies. */
class Shelf {
  readonly domains = new Map<string, StoredCookie[]>();
  #bytes = 0;

  set(domain: string, cookies: StoredCookie[]): void {
    this.#remove(domain);
    if (cookies.length > 0) this.domains.set(domain, cookies);
    this.#bytes += weigh(cookies);
    while (this.#bytes > MAX_SHELF_BYTES) this.#remove(this.domains.keys().next().value as string);
  }

  #remove(domain: string): void {
    this.#bytes -= weigh(this.domains.get(domain));
    this.domains.delete(domain);
  }
}

/** Bounded storage for cookies. The user's own sites have a shelf apart, so that strangers cannot push a session out. */
export class CookieStore {
  readonly #own = new Shelf();
  readonly #strangers = new Shelf();

  get isEmpty(): boolean {
    return this.#own.domains.size === 0 && this.#strangers.domains.size === 0;
  }

  /** Adds or replaces a cookie. One that has expired removes its namesake. */
  put(cookie: StoredCookie, isOwn: boolean): void {
    const { domain, name, path, hostOnly } = cookie;
    const cookies = this.living(domain);
    const at = cookies.findIndex((old) => old.name === name && old.path === path && old.hostOnly === hostOnly);
    // A copy, because strings cut from a response keep its whole head alive.
    const fresh = cookie.expiresAt > Date.now() ? [structuredClone(cookie)] : [];
    const kept = at === -1 ? [...cookies, ...fresh] : cookies.toSpliced(at, 1, ...fresh);
    if (isOwn) this.#strangers.set(domain, []);
    (isOwn ? this.#own : this.#shelfOf(domain)).set(fresh[0]?.domain ?? domain, kept.slice(-MAX_COOKIES_PER_DOMAIN));
  }

  /** The unexpired cookies of exactly this domain, oldest first. */
  living(domain: string): StoredCookie[] {
    const shelf = this.#shelfOf(domain);
    const now = Date.now();
    const cookies = shelf.domains.get(domain)?.filter(({ expiresAt }) => expiresAt > now) ?? [];
    shelf.set(cookies[0]?.domain ?? domain, cookies);
    return cookies;
  }

  #shelfOf(domain: string): Shelf {
    return this.#own.domains.has(domain) ? this.#own : this.#strangers;
  }
}
