// The format is a few lines of text; warcio, the library for it, is kept as the independent reader in the tests.
import { createHash, randomUUID } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import { gzipSync } from 'node:zlib';
import type { ResponseHeaders } from '../../../operators/types/record.js';
import { VERSION } from '../../version.js';
import type { SavedPage } from '../saved-page.js';

type WarcFields = Record<string, string>;

const NOTHING = Buffer.alloc(0);
const END_OF_RECORD = Buffer.from('\r\n\r\n');
const HTTP_RESPONSE = 'application/http; msgtype=response';
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
/** These describe the bytes that were sent, and the store holds them decoded. */
const WIRE_HEADERS = new Set(
  'content-length content-encoding transfer-encoding trailer content-md5 digest content-digest repr-digest'.split(' '),
);

/** A WARC 1.1 file, one record to a chunk. With `gzip` each is a member of its own, so that readers can seek. */
export async function* warcChunks(pages: AsyncIterable<SavedPage>, { gzip }: { gzip: boolean }): AsyncIterable<Buffer> {
  const pack = (record: Buffer): Buffer => (gzip ? gzipSync(record) : record);
  const infoId = newId();
  yield pack(warcinfo(infoId));
  for await (const page of pages) {
    const record = pageRecord(page, infoId);
    if (record !== undefined) yield pack(record);
  }
}

function warcinfo(id: string): Buffer {
  const about = lines([
    ['software', `rxcrawl/${VERSION}`],
    ['format', 'WARC File Format 1.1'],
    ['description', 'HTTP heads are rebuilt from stored headers, without Set-Cookie. Bodies are decompressed.'],
  ]);
  const fields = { 'WARC-Record-ID': id, 'WARC-Date': new Date().toISOString() };
  return warcRecord('warcinfo', { ...fields, 'Content-Type': 'application/warc-fields' }, Buffer.from(about));
}

/** Undefined for a URL that got no answer. */
function pageRecord({ record, headers, body }: SavedPage, infoId: string): Buffer | undefined {
  const { status } = record;
  if (status === undefined || headers === undefined) return undefined;
  const fields: WarcFields = {
    'WARC-Record-ID': newId(),
    'WARC-Date': record.fetchedAt,
    'WARC-Target-URI': record.url,
    'WARC-Warcinfo-ID': infoId,
    'Content-Type': HTTP_RESPONSE,
  };
  const hadNoBody = status === 204 || status === 304 || headers['content-length'] === '0';
  const payload = body ?? (hadNoBody ? NOTHING : undefined);
  if (payload !== undefined) {
    // A refresh that was told "not modified" keeps the body of the earlier, full answer.
    const head = httpHead(status === 304 && body !== undefined ? 200 : status, describing(payload, headers));
    return warcRecord('response', { ...fields, 'WARC-Payload-Digest': digest(payload) }, head, payload);
  }
  // As a response, a file that was not downloaded would be replayed as an empty one.
  if (status < 300) return warcRecord('metadata', fields, httpHead(status, headers));
  const head = httpHead(status, describing(NOTHING, headers));
  return warcRecord('response', { ...fields, 'WARC-Truncated': 'unspecified' }, head);
}

function describing(payload: Buffer, headers: ResponseHeaders): ResponseHeaders {
  const kept = Object.entries(headers).filter(([name]) => !WIRE_HEADERS.has(name));
  return { ...Object.fromEntries(kept), 'content-length': String(payload.length) };
}

function httpHead(status: number, headers: ResponseHeaders): Buffer {
  const valid = Object.entries(headers).filter(([name]) => HEADER_NAME.test(name));
  return Buffer.from(`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? 'Unknown'}\r\n${lines(valid)}\r\n`, 'latin1');
}

function warcRecord(type: string, fields: WarcFields, ...block: Buffer[]): Buffer {
  const length = block.reduce((sum, part) => sum + part.length, 0);
  const all = { 'WARC-Type': type, ...fields, 'WARC-Block-Digest': digest(...block), 'Content-Length': `${length}` };
  return Buffer.concat([Buffer.from(`WARC/1.1\r\n${lines(Object.entries(all))}\r\n`), ...block, END_OF_RECORD]);
}

function lines(fields: [name: string, value: string][]): string {
  return fields.map(([name, value]) => `${name}: ${value.replace(/[\r\n\0]/g, ' ')}\r\n`).join('');
}

function newId(): string {
  return `<urn:uuid:${randomUUID()}>`;
}

/** SHA-1 in Base32, which is what archives' indexes hold. */
function digest(...parts: Buffer[]): string {
  const hash = createHash('sha1');
  for (const part of parts) hash.update(part);
  const digits = BigInt(`0x${hash.digest('hex')}`)
    .toString(32)
    .padStart(32, '0');
  return `sha1:${Array.from(digits, (digit) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'[Number.parseInt(digit, 32)]).join('')}`;
}
