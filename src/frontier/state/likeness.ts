import { unescape as percentDecode } from 'node:querystring';
import { HtmlContent } from '../../html/content.js';
import { digestOf } from './schema.js';
import type { StoredPage } from './stored-page.js';

/**
 * Two fingerprints of what a page says: one of all its words, and one without those that an error page fills in for
 * each request, such as the address, a time or a request id.
 */
export function likenessOf({ record, headers = {}, body, digest }: StoredPage, content?: HtmlContent): string[] {
  const { url, charset } = record;
  if (charset === undefined || body === undefined) return Array(2).fill(digest ?? digestOf(body ?? url));
  const { title, text } = content ?? new HtmlContent({ url, headers, body });
  const words = `${title} ${text}`.split(/\s+/);
  const { pathname } = new URL(url);
  const paths = pathname === '/' ? [] : [pathname, percentDecode(pathname)];
  const fixed = words.filter((word) => word !== '/' && !/\d/.test(word) && !paths.some((path) => word.includes(path)));
  return [digestOf(words.join(' ')), digestOf(`fixed ${fixed.join(' ')}`)];
}
