import { onFirstUse } from '../lazy.js';

const tldts = onFirstUse<typeof import('tldts')>('tldts');

/** By the public suffix list, which is loaded on first use. Undefined for an IP address or a bare name. */
export function registrableDomain(host: string): string | undefined {
  return tldts().getDomain(host, { allowPrivateDomains: true }) ?? undefined;
}
