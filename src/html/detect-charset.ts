import { isUtf8 } from 'node:buffer';
import { charsetNamed } from './declared-charset.js';
import { chardet } from './libraries.js';

/** The encoding of a page that declares none. `bytes` is `body` with one character for each byte. */
export function detectCharset(body: Buffer, bytes: string): string {
  if (isUtf8(body)) return bytes.includes('\x1b$B') ? 'iso-2022-jp' : 'utf-8';
  return charsetNamed(chardet().detect(body.subarray(0, 65536)) ?? undefined) ?? 'windows-1252';
}
