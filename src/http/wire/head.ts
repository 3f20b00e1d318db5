import type { ResponseHeaders } from '../../../operators/types/record.js';
import { detach } from '../../text/detach.js';
import { HttpError } from '../failure.js';

export interface Head {
  status: number;
  headers: ResponseHeaders;
  setCookies: string[] | undefined;
  /** What ends the body: a count of bytes, a last chunk, or the end of the connection. */
  framing: number | 'chunked' | 'close';
  keepAlive: boolean;
}

/** Chromium allows four stray bytes before the status line, any version, and a missing status. */
const STATUS_LINE = /^.{0,4}?http(?:\/(\d)\.?(\d)?)?[^ \t\r\n]*[ \t]*(\d*)/is;
const FIELD = /^([!#$%&'*+.^`|~\w-]+)[ \t]*:[ \t]*(.*)/gm;
const FOLD = /(?:\r?\n|\r)[ \t]+/g;
const HAS_FOLD = /[\r\n][ \t]/;
const CHUNKED = /(?:^|,)[ \t]*chunked[ \t]*(?:,|$)/i;
const LENGTH = /^\d{1,15}$/;
const MAX_KEPT_NAMES = 512;
const MAX_KEPT_NAME_LENGTH = 64;

/** Enough of a response to tell whether it is HTTP. */
export const STATUS_PREFIX_BYTES = 8;

export function statusLineOf(text: string): RegExpExecArray {
  const line = STATUS_LINE.exec(text);
  if (line === null) throw new HttpError('protocol', 'the response is not HTTP');
  return line;
}

// String's own trim would also take 0xA0, which ends many UTF-8 characters.
function trimEnd(value: string): string {
  let end = value.length;
  while (end > 0 && value.charCodeAt(end - 1) <= 0x20) end--;
  return end === value.length ? value : value.slice(0, end);
}

const names = new Map<string, string>();

/** The same string each time, which V8 has by then made ready for use as a key. */
function lowerCaseName(written: string): string {
  let name = names.get(written);
  if (name === undefined) {
    name = detach(written).toLowerCase();
    if (names.size === MAX_KEPT_NAMES) names.clear();
    if (written.length <= MAX_KEPT_NAME_LENGTH) names.set(detach(written), name);
  }
  return name;
}

function disagreement(name: string): HttpError {
  return new HttpError('protocol', `the response has ${name} headers that disagree`);
}

function declaredLength(headers: ResponseHeaders): number | 'close' {
  const declared = headers['content-length'];
  if (declared === undefined) return 'close';
  if (LENGTH.test(declared)) return Number(declared);
  const [length = '', ...others] = new Set(declared.split(',').map((part) => part.trim()));
  if (others.length > 0) throw disagreement('Content-Length');
  if (!LENGTH.test(length)) return 'close';
  headers['content-length'] = length;
  return Number(length);
}

function framingOf(status: number, headers: ResponseHeaders, isHttp11: boolean): Head['framing'] {
  if (status < 200 || status === 204 || status === 205 || status === 304) return 0;
  const coding = headers['transfer-encoding'];
  return isHttp11 && coding !== undefined && CHUNKED.test(coding) ? 'chunked' : declaredLength(headers);
}

/** Reads a response's head, given as latin1, the way Chromium does: a line that is no header is passed over. */
export function parseHead(text: string): Head {
  const [, major = '1', minor = '0', digits] = statusLineOf(text);
  const status = digits ? Number(digits.slice(0, 9)) : 200;
  const headers: ResponseHeaders = {};
  let setCookies: string[] | undefined;
  const lines = HAS_FOLD.test(text) ? text.replace(FOLD, ' ') : text;
  FIELD.lastIndex = 0;
  for (let field = FIELD.exec(lines); field !== null; field = FIELD.exec(lines)) {
    const name = lowerCaseName(field[1] as string);
    const value = trimEnd(field[2] as string);
    if (name === 'set-cookie') {
      setCookies ??= [];
      setCookies.push(value);
    } else if (!Object.hasOwn(headers, name)) {
      if (name !== 'set-cookie2') headers[name] = value;
    } else if (name !== 'location') headers[name] += `, ${value}`;
    else if (headers[name] !== value) throw disagreement('Location');
  }
  const isHttp11 = major > '1' || (major === '1' && minor > '0');
  const framing = framingOf(status, headers, isHttp11);
  const wish = (headers.connection ?? headers['proxy-connection'] ?? '').toLowerCase();
  const keepAlive = framing !== 'close' && !wish.includes('close') && (isHttp11 || wish.includes('keep-alive'));
  return { status, headers, setCookies, framing, keepAlive };
}
