import { createHash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { WARCParser } from 'warcio';
import { warcChunks } from '../../src/saved/export/warc.js';
import { bytesOf, SITE, saved, streamOf } from './pages.js';

const warc = (pages, gzip = false) => bytesOf(warcChunks(streamOf(pages), { gzip }));

async function read(bytes, options = {}) {
  const records = [];
  for await (const record of new WARCParser([bytes], options)) {
    records.push({
      type: record.warcType,
      field: (name) => record.warcHeader(name),
      status: record.httpHeaders?.statusCode,
      headers: Object.fromEntries(record.httpHeaders?.headers ?? []),
      body: Buffer.from(await record.readFully()),
    });
  }
  return records;
}

function hexOf(digest) {
  const bits = Array.from(digest.replace('sha1:', ''), (letter) =>
    'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.indexOf(letter).toString(2).padStart(5, '0'),
  );
  return Buffer.from(
    bits
      .join('')
      .match(/.{8}/g)
      .map((byte) => Number.parseInt(byte, 2)),
  ).toString('hex');
}

const sha1 = (bytes) => createHash('sha1').update(bytes).digest('hex');

test.each([false, true])(
  'an independent reader gets the stored bytes, with headers that agree (gzip %s)',
  async (gzip) => {
    const body = Buffer.from('\xB2\xE8\r\n\r\nWARC/1.1\r\n', 'latin1');
    const headers = { etag: '"1"', 'content-encoding': 'gzip', 'transfer-encoding': 'chunked', 'content-length': '99' };
    const bytes = await warc([saved('/a', body, { headers }), saved('/b', '')], gzip);
    const [info, first, second, ...rest] = await read(bytes);
    expect([info.type, first.type, second.type, rest]).toEqual(['warcinfo', 'response', 'response', []]);
    expect([first.field('WARC-Target-URI'), first.field('WARC-Date')]).toEqual([
      `${SITE}/a`,
      '2020-01-02T03:04:05.678Z',
    ]);
    expect([first.status, first.headers, first.body]).toEqual([200, { etag: '"1"', 'content-length': '16' }, body]);
    expect(hexOf(first.field('WARC-Payload-Digest'))).toBe(sha1(body));
    expect(first.field('WARC-Warcinfo-ID')).toBe(info.field('WARC-Record-ID'));
    for (const block of await read(bytes, { parseHttp: false })) {
      expect(hexOf(block.field('WARC-Block-Digest'))).toBe(sha1(block.body));
    }
  },
);

test('each record is a gzip member of its own', async () => {
  const starts = [];
  for await (const chunk of warcChunks(streamOf([saved('/a', 'a'), saved('/b', 'b')]), { gzip: true })) {
    starts.push(String(gunzipSync(chunk)).slice(0, 29));
  }
  expect(starts).toEqual(['warcinfo', 'response', 'response'].map((type) => `WARC/1.1\r\nWARC-Type: ${type}`));
});

test('a body that was not downloaded is never passed off as empty', async () => {
  const [, ...records] = await read(
    await warc([
      saved('/big.pdf', undefined, { headers: { 'content-length': '5000' } }),
      saved('/old', undefined, { status: 301, headers: { location: '/new' } }),
      saved('/gone', undefined, { status: 404, headers: { 'content-length': '80' } }),
      saved('/none', undefined, { status: 204 }),
      { ...saved('/down', undefined, { outcome: 'failed', status: undefined }), headers: undefined },
    ]),
  );
  expect(records.map(({ type, field }) => [type, field('WARC-Truncated') ?? null])).toEqual([
    ['metadata', null],
    ['response', 'unspecified'],
    ['response', 'unspecified'],
    ['response', null],
  ]);
  expect(records[1].headers).toEqual({ location: '/new', 'content-length': '0' });
});

test('a body kept through a 304 is a full answer', async () => {
  expect((await read(await warc([saved('/', 'kept', { status: 304 })])))[1].status).toBe(200);
});

test('header bytes come out as they came in, and cannot add a line', async () => {
  const bytes = await warc([saved('/', 'a', { headers: { name: '\xB2\xE8', odd: 'a\r\nb: c', 'bad name': 'x' } })]);
  expect(bytes.toString('latin1')).toContain(
    'HTTP/1.1 200 OK\r\nname: \xB2\xE8\r\nodd: a  b: c\r\ncontent-length: 1\r\n\r\na',
  );
});
