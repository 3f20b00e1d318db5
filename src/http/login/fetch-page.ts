import { isHtml } from '../../html/media-type.js';
import type { HttpClient, Reply } from '../types.js';
import type { Submission } from './submission.js';

/** A request on the session's own account. Pages that wait for the session hold memory, so it must not wait for them. */
export async function fetchPage(client: HttpClient, request: Submission): Promise<Reply> {
  const exchange = client.send({ ...request, side: true, wantsBody: (_, mediaType): boolean => isHtml(mediaType) });
  const reply = await exchange.reply;
  exchange.release();
  return reply;
}
