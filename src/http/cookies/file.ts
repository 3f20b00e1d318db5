import { readFile } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf, RxcrawlError } from '../../errors.js';
import { asHeaderBytes } from '../credentials.js';
import { systemCodeOf } from '../failure.js';
import type { StoredCookie } from './store.js';

const HTTP_ONLY = '#HttpOnly_';
const NETSCAPE_TITLE = /^\s*#.*cookie file/i;
/** Tabs separate the fields. Runs of spaces are what is left of them after a copy and paste. */
const TABBED_LINE = /^([^\t]+)\t(true|false) *\t([^\t]*)\t(true|false) *\t(-?[\d.]*) *\t([^\t]*)(?:\t(.*))?$/i;
const SPACED_LINE = /^(\S+) +(true|false) +(\S+) +(true|false) +(-?[\d.]+) +(\S+)(?: +(.*))?$/i;
const NAME = /^[\x20-\x3a\x3c\x3e-\x7e\x80-\uffff]*$/;
const VALUE = /^[\t\x20-\x7e\x80-\uffff]*$/;

type Written = Omit<StoredCookie, 'expiresAt'> & { expires: unknown };

/** Exporters write 0, -1 or nothing for a session cookie, and otherwise seconds or a date. */
function expiryOf(expires: unknown): number {
  const seconds = Number(expires);
  const time = Number.isNaN(seconds) ? Date.parse(String(expires)) : seconds * 1000;
  return time > 0 ? time : Number.POSITIVE_INFINITY;
}

function toStored({
  name,
  value,
  domain,
  hostOnly,
  path,
  secure,
  httpOnly,
  expires,
}: Written): StoredCookie | undefined {
  const host = domain.trim().replace(/^\./, '');
  const hostname = (URL.parse(`http://${host}`) ?? URL.parse(`http://[${host}]`))?.hostname;
  if (!hostname || !NAME.test(name) || !VALUE.test(value)) return undefined;
  const bytes = { name: asHeaderBytes(name.trim()), value: asHeaderBytes(value.trim()) };
  return {
    ...bytes,
    domain: hostname,
    hostOnly,
    path: path.trim() || '/',
    secure,
    httpOnly,
    expiresAt: expiryOf(expires),
  };
}

function parseLine(line: string, httpOnly: boolean): StoredCookie | undefined {
  const fields = TABBED_LINE.exec(line) ?? SPACED_LINE.exec(line);
  if (fields === null) return undefined;
  const [, domain = '', subdomains = '', path = '', secure = '', expires, name = '', value = ''] = fields;
  const hostOnly = subdomains.toLowerCase() === 'false';
  return toStored({ name, value, domain, hostOnly, path, secure: secure.toLowerCase() === 'true', httpOnly, expires });
}

function parseNetscape(text: string): StoredCookie[] {
  return text.split(/\r*\n|\r/).flatMap((written, index) => {
    const line = written.trimStart().replace(new RegExp(`^${HTTP_ONLY}`), '');
    if (line === '' || line.startsWith('#')) return [];
    const cookie = parseLine(line, line !== written.trimStart());
    if (cookie !== undefined) return cookie;
    throw new Error(`line ${index + 1} is not a cookie in the Netscape format (seven fields separated by tabs)`);
  });
}

function parseEntry(entry: Record<string, unknown> | null): StoredCookie | undefined {
  const { name, value, url, path = '/', secure, hostOnly, expirationDate, expires, expiry } = entry ?? {};
  const domain = entry?.domain ?? URL.parse(String(url))?.hostname;
  if (typeof name !== 'string' || typeof value !== 'string') return undefined;
  if (typeof domain !== 'string' || typeof path !== 'string') return undefined;
  return toStored({
    name,
    value,
    domain,
    path,
    hostOnly: typeof hostOnly === 'boolean' ? hostOnly : !domain.startsWith('.'),
    secure: secure === true,
    httpOnly: entry?.httpOnly === true,
    expires: expirationDate ?? expires ?? expiry,
  });
}

function parseJson(text: string): StoredCookie[] {
  let parsed: { cookies?: unknown };
  try {
    parsed = JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, which is secret.
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const place = position === undefined ? 'it' : `line ${text.slice(0, Number(position)).split('\n').length}`;
    throw new Error(`${place} is not valid JSON`);
  }
  const entries = Array.isArray(parsed) ? parsed : parsed.cookies;
  if (!Array.isArray(entries)) throw new Error('its JSON is neither a list of cookies nor an object with "cookies"');
  return entries.map((entry, index) => {
    const cookie = parseEntry(entry);
    if (cookie === undefined) throw new Error(`cookie ${index + 1} lacks a valid name, value or domain`);
    return cookie;
  });
}

/** Reads the Netscape format of curl and wget, or the JSON of browser extensions, Playwright and Selenium. */
export function parseCookieFile(bytes: Uint8Array): StoredCookie[] {
  const text = legacyHookDecode(bytes);
  const cookies = /^\s*[[{]/.test(text) ? parseJson(text) : parseNetscape(text);
  // curl leaves a file with only its title when a site set nothing.
  if (cookies.length === 0 && !NETSCAPE_TITLE.test(text)) throw new Error('it has no cookies');
  return cookies;
}

export async function readCookieFile(file: string): Promise<StoredCookie[]> {
  try {
    return parseCookieFile(await readFile(file));
  } catch (error) {
    const cause = systemCodeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error);
    throw new RxcrawlError(`cannot read the cookie file ${file}: ${cause}`);
  }
}
