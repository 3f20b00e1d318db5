import { randomUUID } from 'node:crypto';
import { encodings, urlEncoding } from '../../html/libraries.js';
import { percentDecode } from '../credentials.js';
import type { Redirectable } from '../redirects.js';
import type { Entry, PasswordForm } from './form.js';

const ESCAPED_IN_FORMS = ' !"#$%&\'()+,/:;<=>?@[\\]^`{|}~';

function filledIn(entries: Entry[], fields: Record<string, string>): Entry[] {
  const unplaced = new Map(Object.entries(fields));
  const placed = entries.flatMap(([name, value]): Entry[] => {
    if (!Object.hasOwn(fields, name)) return [[name, value]];
    return unplaced.delete(name) ? [[name, fields[name] as string]] : [];
  });
  return [...placed, ...unplaced];
}

function encode(text: string, charset: string, spaceAsPlus: boolean): string {
  // Loading the decoders registers the multi-byte encoders too.
  encodings();
  const lines = text.replace(/\r\n?|\n/g, '\r\n');
  return urlEncoding().percentEncodeAfterEncoding(charset, lines, ESCAPED_IN_FORMS, spaceAsPlus);
}

function multipart(entries: Entry[], charset: string): [type: string, body: string] {
  const boundary = `----${randomUUID()}`;
  const bytes = (text: string): string => percentDecode(encode(text, charset, false));
  const parts = entries.map(([name, value]) => {
    const quoted = bytes(name).replace(/["\r\n]/g, encodeURIComponent);
    return `--${boundary}\r\nContent-Disposition: form-data; name="${quoted}"\r\n\r\n${bytes(value)}\r\n`;
  });
  return [`multipart/form-data; boundary=${boundary}`, `${parts.join('')}--${boundary}--\r\n`];
}

/** The request that a browser on `pageUrl` would make for `form`, with `fields` typed in. */
export function submissionOf(
  form: PasswordForm,
  fields: Record<string, string>,
  action: string,
  pageUrl: string,
): Redirectable {
  const entries = filledIn(form.entries, fields);
  const query = entries.map((entry) => entry.map((text) => encode(text, form.charset, true)).join('=')).join('&');
  if (form.method === 'GET') return { url: `${action.split('?')[0]}?${query}`, headers: { referer: pageUrl } };
  const [type, body] = form.multipart ? multipart(entries, form.charset) : ['application/x-www-form-urlencoded', query];
  // Frameworks check Origin and Referer against forgery.
  const headers = { 'content-type': type, origin: new URL(pageUrl).origin, referer: pageUrl };
  return { url: action, method: 'POST', headers, body: Buffer.from(body, 'latin1') };
}
