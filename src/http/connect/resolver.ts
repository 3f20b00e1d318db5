import { isIP } from 'node:net';
import { messageOf } from '../../errors.js';
import { RecentMap } from '../../recent-map.js';
import { HttpError, systemCodeOf } from '../failure.js';
import { withoutBrackets } from './endpoint.js';

/** Gives a host name's IP addresses, best first. */
export type Lookup = (hostname: string) => Promise<readonly string[]>;

const CACHED_HOSTS = 4096;
const CACHE_MS = 60_000;
const LOCALHOST = /(?:^|\.)localhost\.?$/;

/** The addresses of a host that needs no lookup: an IP address, or localhost. */
export function evidentAddresses(hostname: string): string[] | undefined {
  const bare = withoutBrackets(hostname);
  if (isIP(bare)) return [bare];
  return LOCALHOST.test(hostname) ? ['127.0.0.1', '::1'] : undefined;
}

/** Caches a lookup's answers, and shares a lookup that is under way. Failures are not kept. */
export class Resolver {
  readonly #lookup: Lookup;
  readonly #cache = new RecentMap<{ addresses: Promise<readonly string[]>; expiresAt: number }>(CACHED_HOSTS);

  constructor(lookup: Lookup) {
    this.#lookup = lookup;
  }

  async addressesOf(hostname: string): Promise<readonly string[]> {
    const evident = evidentAddresses(hostname);
    if (evident !== undefined) return evident;
    const cached = this.#cache.get(hostname);
    if (cached !== undefined && cached.expiresAt > Date.now()) return cached.addresses;
    const addresses = this.#ask(hostname);
    this.#cache.set(hostname, { addresses, expiresAt: Date.now() + CACHE_MS });
    addresses.catch(() => this.#cache.delete(hostname));
    return addresses;
  }

  async #ask(hostname: string): Promise<readonly string[]> {
    let code = 'ENOTFOUND';
    try {
      const addresses = await this.#lookup(hostname);
      if (addresses.length > 0) return addresses;
    } catch (error) {
      code = systemCodeOf(error) || messageOf(error);
    }
    throw new HttpError('dns', code === 'ENOTFOUND' ? 'no such host' : `the DNS lookup failed (${code})`);
  }
}
