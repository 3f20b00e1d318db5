import { mediaTypeOf } from '../html/media-type.js';
import { type Fulfilment, fulfilment } from './protocol.js';
import type { RenderRequest } from './types.js';

/**
 * Refuses inside the tab what we would refuse anyway, which saves a round trip for each image.
 * Media are left to the relay to refuse, since the tab would not tell of them.
 * A frame with an address of its own is a link, and is crawled as a page.
 */
const POLICY = "img-src data: blob:; font-src data:; media-src http: https:; frame-src blob:; object-src 'none'";

/** The page that was fetched, as an answer that the browser is sure to show. */
export function documentOf({ status, headers, body, charset }: RenderRequest, cookies: string[]): Fulfilment {
  const xml = mediaTypeOf(headers['content-type']) === 'application/xhtml+xml';
  const ownPolicy = headers['content-security-policy'];
  return fulfilment(
    status >= 400 && status !== 407 && body.length > 0 ? status : 200,
    {
      ...headers,
      'content-type': `${xml ? 'application/xhtml+xml' : 'text/html'}; charset=${charset}`,
      'content-security-policy': ownPolicy === undefined ? POLICY : `${ownPolicy}, ${POLICY}`,
    },
    body,
    cookies,
  );
}
