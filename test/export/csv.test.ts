import { expect, test } from 'vitest';
import { csvChunks } from '../../src/saved/export/csv.js';
import { bytesOf, record, SITE, streamOf } from './pages.js';

const HEADER =
  '\uFEFFurl,outcome,status,title,contentType,charset,bytes,depth,parent,location,error,errorMessage,tries,fetchedAt,durationMs,change';

const csv = async (records, columns = {}) =>
  String(await bytesOf(csvChunks(streamOf(records), { dataNames: [], fields: [], ...columns })));

test('an empty crawl gives the header alone', async () => {
  expect(await csv([])).toBe(`${HEADER}\r\n`);
});

test('each outcome fills its own columns', async () => {
  const text = await csv([
    record('/', { title: '茶, "green"' }),
    record('/a', { outcome: 'redirect', status: 301, location: `${SITE}/b` }),
    record('/b', { outcome: 'failed', status: undefined, error: { code: 'dns', message: 'no name' } }),
  ]);
  expect(text.split('\r\n').slice(1)).toEqual([
    `${SITE}/,ok,200,"茶, ""green""",text/html,,,0,,,,,1,2020-01-02T03:04:05.678Z,7,`,
    `${SITE}/a,redirect,301,,text/html,,,0,,${SITE}/b,,,1,2020-01-02T03:04:05.678Z,7,`,
    `${SITE}/b,failed,,,text/html,,,0,,,dns,no name,1,2020-01-02T03:04:05.678Z,7,`,
    '',
  ]);
});

test('data and fields get columns whose names do not clash', async () => {
  const data = { url: 'a', 'data.url': 'b', text: 'c', sizes: [1, 2], '=x': false };
  const dataNames = [...Object.keys(data), '__proto__'];
  const [header, row] = (await csv([record('/', { data, text: 'd' })], { dataNames, fields: ['text'] })).split('\r\n');
  expect(header).toBe(`${HEADER},data.data.url,data.url,data.text,sizes,'=x,__proto__,text`);
  expect(row).toMatch(/,7,,a,b,c,"\[1,2\]",false,,d$/);
});

test.each([
  ['=1+1', "'=1+1"],
  ['+1', "'+1"],
  ['-2+3', "'-2+3"],
  ['@SUM(A1)', "'@SUM(A1)"],
  [' =1', "' =1"],
  ['＝1', "'＝1"],
  ['\tx', '"\'\tx"'],
  ['a;=1', '"a;=1"'],
  ['a\n=1', '"a\n=1"'],
  [-5, '-5'],
])('%j is written as %j', async (value, cell) => {
  const text = await csv([record('/', { data: { value } })], { dataNames: ['value'] });
  expect(text.slice(text.indexOf(',7,,') + 4)).toBe(`${cell}\r\n`);
});

test('records are read only as chunks are taken', async () => {
  let read = 0;
  async function* endless() {
    for (;;) yield record(`/${read++}`);
  }
  await csvChunks(endless(), { dataNames: [], fields: [] })[Symbol.asyncIterator]().next();
  expect(read).toBeLessThan(2000);
});
