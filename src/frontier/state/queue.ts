import type { Request } from '../../../operators/types/request.js';
import { hostOf } from '../../url/parts.js';
import { idKey } from './schema.js';

/** A request in the queue, with what scheduling has learnt about it. */
export interface QueuedRequest extends Request {
  /** Its sequence number, unique within the crawl. */
  turn: number;
  /** The URL was visited before, so this visit does not count toward a page limit. */
  revisit?: true | undefined;
  /** The id of the record that this visit will replace. */
  previous?: number | undefined;
  /** Attempts that failed through the URL's own fault. */
  tries?: number | undefined;
  /** Times that the host said to come back later. */
  refusals?: number | undefined;
  /** It has already waited once for another chain to fetch a cookie that it needs. */
  awaitedCookie?: true | undefined;
  notBefore?: number | undefined;
}

/**
 * Sorts a host's requests: revisits first, so that a page limit cannot block them; then the shallowest; and among those
 * redirects' targets, so that a chain ends soon after it begins.
 */
export function queueKey({ url, revisit, depth, hops, turn }: QueuedRequest): string {
  return `${hostOf(url)} ${revisit ? 0 : 1}${depth.toString(36).padStart(5, '0')}${hops ? 0 : 1}${idKey(turn)}`;
}
