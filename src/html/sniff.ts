// biome-ignore-all lint/suspicious/noControlCharactersInRegex: file signatures are made of them

const MARKUP_WINDOW = 512;
const WINDOW = 1024;

// Unlike the MIME Sniffing Standard, Chromium asks for nothing after the name, so `<a` also covers `<article>`.
const HTML = /^[\t-\r ]*<(?:!doctype html|!--|script|html|head|iframe|h1|div|font|table|style|title|a|b|p)/i;
const XML = /^[\t-\r ]*<\?xml/;
const XHTML_ROOT = /<html\s[^<>]*xmlns\s*=\s*["']http:\/\/www\.w3\.org\/1999\/xhtml["']/;
const BYTE_ORDER_MARK = /^(?:\xfe\xff|\xff\xfe|\xef\xbb\xbf)/;
const BINARY = /[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]/;

const SIGNATURES: [RegExp, string][] = [
  [/^%PDF-/, 'application/pdf'],
  [/^%!PS-Adobe-/, 'application/postscript'],
  [/^GIF8[79]a/, 'image/gif'],
  [/^\x89PNG\r\n\x1a\n/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^(?:II\*\x00|MM\x00\*)/, 'image/tiff'],
  [/^RIFF.{4}WEBPVP/s, 'image/webp'],
  [/^ID3/, 'audio/mpeg'],
  [/^OggS\x00/, 'audio/ogg'],
  [/^\x1a\x45\xdf\xa3/, 'video/webm'],
  [/^\x1f\x8b\x08/, 'application/x-gzip'],
  [/^PK\x03\x04/, 'application/zip'],
  [/^Rar!\x1a\x07\x00/, 'application/x-rar-compressed'],
];

/** The type of a response that names none, as Chromium decides it from the first decompressed bytes. */
export function sniffMediaType(firstBytes: Buffer): string {
  const start = firstBytes.toString('latin1', 0, WINDOW);
  if (HTML.test(start.slice(0, MARKUP_WINDOW))) return 'text/html';
  // Chromium calls both text/xml, and then shows the first as a page because of its namespace.
  if (XML.test(start)) return XHTML_ROOT.test(start) ? 'application/xhtml+xml' : 'text/xml';
  const signed = SIGNATURES.find(([signature]) => signature.test(start));
  if (signed !== undefined) return signed[1];
  return BINARY.test(start) && !BYTE_ORDER_MARK.test(start) ? 'application/octet-stream' : 'text/plain';
}
