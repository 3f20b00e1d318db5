import { CookieJar } from './cookies/jar.js';
import type { HttpOptions } from './options.js';
import { PlainClient } from './plain-client.js';
import type { Trust } from './trust.js';
import type { HttpClient } from './types.js';

/** Reads the cookie file and logs in, where the options ask for that. Rejects with an RxcrawlError if either fails. */
export async function openHttpClient(options: HttpOptions, trust: Trust): Promise<HttpClient> {
  if (options.login === undefined && options.cookies === undefined) {
    return new PlainClient(options, trust, new CookieJar(trust));
  }
  const { openSession } = await import('./login/open-session.js');
  return openSession(options, trust);
}
