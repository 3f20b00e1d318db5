export { sniffMediaType } from './sniff.js';

interface ContentType {
  mediaType?: string | undefined;
  charset?: string | undefined;
}

const VALUES = /(?:[^",]|"(?:[^"\\]|\\.)*"?)+/g;
// Chromium ends the type at a space or a comment too, so a forgotten semicolon does no harm.
const ESSENCE = /^[\t ]*([\w!#$%&'*+.^`|~-]+\/[\w!#$%&'*+.^`|~-]+)(?:[\t ;(]|$)/;
const PARAMETERS = /;[\t ]*([^;=]*)(?:=[\t ]*(?:"((?:[^"\\]|\\.)*)"?|([^;]*)))?/g;
const UNKNOWN = new Set(['unknown/unknown', 'application/unknown']);

function charsetParameter(value: string): string | undefined {
  for (const [, name, quoted, bare] of value.matchAll(PARAMETERS)) {
    const label = quoted?.replace(/\\(.)/g, '$1') ?? bare?.trim();
    if (label && name?.toLowerCase() === 'charset') return label;
  }
  return undefined;
}

/** Fetch's "extract a MIME type": the last valid value wins, and inherits a charset given earlier for the same type. */
function parse(header: string): ContentType {
  let found: ContentType = {};
  for (const value of header.match(VALUES) ?? []) {
    const mediaType = ESSENCE.exec(value)?.[1]?.toLowerCase();
    if (mediaType === undefined || mediaType === '*/*') continue;
    const inherited = mediaType === found.mediaType ? found.charset : undefined;
    found = { mediaType, charset: charsetParameter(value) ?? inherited };
  }
  return UNKNOWN.has(found.mediaType ?? '') ? { charset: found.charset } : found;
}

// A site sends the same header with nearly every page.
let last: { header: string; parsed: ContentType } = { header: '', parsed: {} };

function contentType(header = ''): ContentType {
  if (header !== last.header) last = { header, parsed: parse(header) };
  return last.parsed;
}

/** In lower case, without parameters. Undefined where the header says nothing of use, and the body must be sniffed. */
export function mediaTypeOf(contentTypeHeader: string | undefined): string | undefined {
  return contentType(contentTypeHeader).mediaType;
}

/** The `charset` parameter as it was written, which may name no encoding at all. */
export function charsetLabelOf(contentTypeHeader: string | undefined): string | undefined {
  return contentType(contentTypeHeader).charset;
}

export function isHtml(mediaType: string | undefined): boolean {
  return mediaType === 'text/html' || mediaType === 'application/xhtml+xml';
}
