import { createRequire } from 'node:module';

let tldts: typeof import('tldts') | undefined;

/** By the public suffix list, which is loaded on first use. Undefined for an IP address or a bare name. */
export function registrableDomain(host: string): string | undefined {
  tldts ??= createRequire(import.meta.url)('tldts') as typeof import('tldts');
  return tldts.getDomain(host, { allowPrivateDomains: true }) ?? undefined;
}
