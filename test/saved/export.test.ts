import fs from 'node:fs';
import { lastValueFrom, toArray } from 'rxjs';
import { expect, test } from 'vitest';
import { openStore } from '../../src/index.js';
import { parseJsonl, rxcrawl } from '../support/command.js';
import { crawled } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { anchors, moved, serve, typed } from '../support/site.js';

const GBK_PAGE = Buffer.from('<title>\xb2\xe8</title><main><h1>\xb2\xe8</h1></main>', 'latin1');

async function savedShop(options = {}) {
  const site = await serve({
    '/': {
      headers: { 'set-cookie': 'sid=1' },
      body: `<h1>=Shop</h1>${anchors('tea', 'old', 'gone', 'list.pdf', 'logo.png', 'http://far.test/')}`,
    },
    '/tea': typed('text/html; charset=gbk', GBK_PAGE),
    '/old': moved('/tea'),
    '/list.pdf': typed('application/pdf', '%PDF'),
    '/logo.png': typed('image/png', 'PNG'),
  });
  const file = scratch();
  const live = await crawled(site.url(), { db: file('db'), saveType: 'application/*', ...options });
  return { site, file, db: file('db'), live };
}

test('a saved crawl gives the same records as the live one, for the same content options', async () => {
  const content = {
    fields: ['links', 'html', 'text', 'markdown', 'meta', 'headers'],
    select: { name: 'h1' },
    content: 'main',
  };
  const [withOptions, without] = [await savedShop(content), await savedShop()];
  const saved = await openStore(withOptions.db);
  expect(await lastValueFrom(saved.records(content).pipe(toArray()))).toEqual(withOptions.live.records);
  await saved.close();
  const { printed } = await rxcrawl('export', without.db, '--select', 'name=h1', '--keyword', '茶');
  expect(printed.records).toMatchObject([{ title: '茶', data: { name: '茶' } }]);
  expect(withOptions.live.at('/').headers).not.toHaveProperty('set-cookie');
});

test('a page is found by its URL, with the bytes that were served', async () => {
  const { site, db } = await savedShop();
  const saved = await openStore(db);
  const [tea, pdf, png, none] = await Promise.all(
    ['/tea#top', '/list.pdf', '/logo.png', '/none'].map((path) => saved.page(site.url(path))),
  );
  await saved.close();
  expect([tea.body, tea.content.text, pdf.body.toString(), png.body, none]).toEqual([
    GBK_PAGE,
    '茶',
    '%PDF',
    undefined,
    undefined,
  ]);
});

test('each format is written where it is asked for', async () => {
  const { site, file, db } = await savedShop({ select: 'name=h1' });
  await rxcrawl('export', db, '-o', file('shop.csv'), '--select', 'first=a');
  const [header, front] = fs.readFileSync(file('shop.csv'), 'utf8').split('\r\n');
  expect([header, front]).toEqual([
    expect.stringMatching(/^\uFEFFurl,.*,name,first$/),
    expect.stringMatching(/,'=Shop,tea$/),
  ]);

  await rxcrawl('export', db, '-o', file('shop.warc'));
  expect(fs.readFileSync(file('shop.warc')).includes(GBK_PAGE)).toBe(true);
  const written = async (format) => {
    await rxcrawl('export', db, '--format', format, '-o', file(format));
    return fs.readdirSync(file(`${format}/${fs.readdirSync(file(format))[0]}`)).sort();
  };
  expect([await written('markdown'), await written('files')]).toEqual([
    ['index.md', 'tea.md'],
    ['index.html', 'list.pdf', 'tea.html'],
  ]);
  expect(await rxcrawl('export', db, '--format', 'files')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--output'),
  });
  expect(site.count('/tea')).toBe(1);
});

test('report gives the totals, and a line for each URL', async () => {
  const { site, db } = await savedShop();
  expect((await rxcrawl('report', db)).stdout).toMatch(
    /^6 URLs visited on 1 host, to depth 1:\n.*Redirects +1\n.*Host +Visited/s,
  );
  expect(JSON.parse((await rxcrawl('report', db, '--json')).stdout)).toMatchObject({
    totals: { visited: 6, skipped: { scope: 1 } },
    hosts: [{ host: site.host, pages: 6, failed: 1, queued: 0 }],
  });
  const lines = (await rxcrawl('report', db, '--urls')).stdout.split('\n');
  expect(lines).toEqual(
    expect.arrayContaining([`http-error\t404\t1\t${site.url('/gone')}`, 'skipped\tscope\t1\thttp://far.test/']),
  );
  expect(parseJsonl((await rxcrawl('report', db, '--urls', '--json')).stdout)).toHaveLength(7);
});
