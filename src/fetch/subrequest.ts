import type { Answer, HttpRequest, Reply } from '../http/types.js';
import { canonicalUrl } from '../url/canonical.js';
import { originOf } from '../url/parts.js';

const NO_BODY = new Set([204, 205, 304]);

/** `fetch` as a stage knows it, on top of single requests that go through the crawl. */
export async function subrequest(
  send: (request: HttpRequest) => Promise<Reply>,
  maxRedirects: number,
  target: string,
  init: RequestInit | undefined,
): Promise<Response> {
  let url = webUrl(target);
  // Request turns each kind of body into bytes, and gives it its Content-Type.
  const asked = new Request(url, init);
  const headers = Object.fromEntries(asked.headers);
  let { method } = asked;
  let body = asked.body === null ? undefined : Buffer.from(await asked.arrayBuffer());

  for (let hops = 0; hops <= maxRedirects; hops++) {
    asked.signal.throwIfAborted();
    const reply = await unlessAborted(send({ url, method, headers, body, wantsBody: () => true }), asked.signal);
    if (reply.kind === 'failure') throw new Error(`${url}: ${reply.error.message}`, { cause: reply.error });
    if (reply.location === undefined || asked.redirect === 'manual') return responseOf(reply, url, hops > 0);
    if (asked.redirect === 'error') throw new Error(`${url} redirects`);

    const next = webUrl(reply.location);
    // Any header that the stage set may be a key, and the next origin was not its choice.
    const keepsHeaders = originOf(next) === originOf(url);
    for (const name in headers) if (!keepsHeaders && !/^(accept|content-)/.test(name)) delete headers[name];
    if ((reply.status === 303 && method !== 'HEAD') || (reply.status < 303 && method === 'POST')) {
      [method, body] = ['GET', undefined];
      delete headers['content-type'];
    }
    url = next;
  }
  throw new Error(`${target}: more than ${maxRedirects} redirects`);
}

function webUrl(target: string): string {
  const url = canonicalUrl(target);
  if (url === undefined) throw new TypeError(`${target} is not an http or https URL`);
  return url;
}

function unlessAborted(reply: Promise<Reply>, signal: AbortSignal): Promise<Reply> {
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason), { once: true });
    reply.then(resolve, reject);
  });
}

function responseOf({ status, headers, body }: Answer, url: string, redirected: boolean): Response {
  const content = NO_BODY.has(status) ? undefined : (body as Buffer<ArrayBuffer> | undefined);
  return Object.defineProperties(new Response(content, { status, headers }), {
    url: { value: url },
    redirected: { value: redirected },
  });
}
