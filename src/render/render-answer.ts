import { HtmlContent } from '../html/content.js';
import type { Answer, Reply } from '../http/types.js';
import type { Renderer, RenderRequest } from './types.js';

/** Runs an HTML answer's scripts, and gives the answer that a server would have sent for the result. */
export async function renderAnswer(
  renderer: Renderer,
  url: string,
  answer: Answer & { body: Buffer },
  client: Pick<RenderRequest, 'send' | 'cookies'>,
): Promise<Reply> {
  const { status, headers, body, resent } = answer;
  const { charset } = new HtmlContent({ url, body, headers });
  const rendered = await renderer.render({ url, status, headers, body, charset, ...client });
  if (rendered.kind === 'failure') return { kind: 'failure', error: rendered.error, status, resent };
  if (rendered.kind === 'redirect') return { ...answer, body: undefined, location: rendered.location };
  const { 'content-length': _length, 'content-encoding': _coding, ...kept } = headers;
  return {
    ...answer,
    mediaType: 'text/html',
    headers: { ...kept, 'content-type': 'text/html; charset=utf-8' },
    body: Buffer.from(rendered.html),
  };
}
