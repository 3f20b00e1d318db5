import fs from 'node:fs';
import { expect, test } from 'vitest';
import { PROJECT, startProgram } from '../support/command.js';
import { scratch } from '../support/scratch.js';

const PROGRAM = `
import { type CrawlOptions, type CrawlRecord, crawl, pageFrom } from 'rxcrawl';
import { each, keyword, stage } from 'rxcrawl/operators';
import { filter, map, of, pipe, tap } from 'rxjs';

type Same<A, B> = (<X>() => X extends A ? 1 : 2) extends <X>() => X extends B ? 1 : 2 ? true : false;
declare function same<A>(): <B>(value: B, ...proof: Same<A, B> extends true ? [] : [never]) => void;

interface Book { title: string; price: number }
interface Shop { item: Book; data: { count?: number }; context: { shelf: string } }

const books = stage<Shop>((page) => {
  same<{ shelf: string } | undefined>()(page.context);
  page.items.push({ title: page.title, price: 1 });
  page.data.count = page.document.querySelectorAll('a').length;
  // @ts-expect-error
  page.items.push({ title: 1 });
  // @ts-expect-error
  page.enqueue({ url: '/', context: { shelf: 1 } });
});

for await (const record of crawl('shop.test', { stages: [keyword('tea'), books] })) {
  same<Book[] | undefined>()(record.items);
  same<number | undefined>()(record.data?.count);
}
crawl<Shop>(of({ url: 'shop.test', context: { shelf: 'tea' } }), {
  stages: [each('li', 'title=b'), tap((page) => same<Book[]>()(page.items)), stage((page) => same<Book[]>()(page.items))],
})
  .pipe(map((record) => same<Book[] | undefined>()(record.items)))
  .subscribe();
await crawl(undefined, { db: 'db', stages: books }).drain((records) => same<CrawlRecord<Shop>[]>()(records), { size: 9 });
for await (const record of crawl(['shop.test', new URL('https://shop.test')])) same<unknown[] | undefined>()(record.items);
crawl('shop.test', { stages: [keyword('tea'), tap((page) => same<string>()(page.title))] });
crawl('shop.test', { stages: tap((page) => { page.data.any = page.title; }) });
crawl('shop.test', { stages: pipe(filter((page) => page.depth > 0), tap((page) => page.title)) });
crawl('shop.test', { stages: [stage((page) => page.items.push(page.title)), map((page) => ({ ...page, data: {} }))] });
for await (const record of crawl('shop.test', { stages: [filter((page) => page.depth > 0), books] })) {
  same<Book[] | undefined>()(record.items);
}
of(pageFrom<Shop>('<p>')).pipe(books);
// @ts-expect-error
crawl({ url: 'shop.test', context: { shelf: 1 } }, { stages: books });

export const options: CrawlOptions[] = [
  { depth: null, scope: 'domain', fields: ['text', 'diff'], header: { a: 'b' }, include: /a/ },
  { intercept: (request, next) => next(request, { proxy: request.url }), normalize: (url) => (url.search ? null : url) },
  { normalize(url) { if (url.search === '') return url; } },
  // @ts-expect-error
  { scope: 'site' },
  // @ts-expect-error
  { timeoutMs: '20s' },
  // @ts-expect-error
  { history: true },
];

// The DOM's globals stay out, and so Node's own are whole.
ReadableStream.from([1]);
// @ts-expect-error
document.title;
`;

test('data, items and context are typed from a stage to the records, in a program that has only Node', async () => {
  const file = scratch();
  fs.mkdirSync(file('node_modules'));
  fs.symlinkSync(PROJECT, file('node_modules/rxcrawl'));
  for (const name of ['rxjs', '@types']) fs.symlinkSync(`${PROJECT}node_modules/${name}`, file(`node_modules/${name}`));
  const flags = '--strict --noEmit --skipLibCheck --module nodenext --target es2023 --lib es2023 --types node'.split(
    ' ',
  );
  const tsc = startProgram(`${PROJECT}node_modules/.bin/tsc`, [...flags, file('use.mts', PROGRAM)], { cwd: file() });
  expect(await tsc.result).toMatchObject({ stdout: '', code: 0 });
});
