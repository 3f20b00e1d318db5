import fs from 'node:fs';
import { expect, test } from 'vitest';
import { writeFiles } from '../../src/saved/export/files.js';
import { scratch } from '../support/scratch.js';
import { filesIn, saved, streamOf } from './pages.js';

test('each body gets a file whose extension suits its type', async () => {
  const out = scratch()('new/out');
  const pages = [
    saved('/', 'home'),
    saved('/v1.2', 'version'),
    saved('/a.htm?p=1', 'query'),
    saved('/a.jpg', 'photo', { contentType: 'image/jpeg' }),
    saved('/get.php?id=1', 'paper', { contentType: 'application/pdf' }),
    saved('/logo', 'logo', { contentType: 'image/svg+xml' }),
    saved('/blob', 'blob', { contentType: 'application/octet-stream' }),
    saved('/gone', undefined, { status: 404 }),
  ];
  expect(await writeFiles(streamOf(pages), out)).toBe(7);
  expect(filesIn(`${out}/site.test`)).toEqual({
    'index.html': 'home',
    'v1.2.html': 'version',
    'a_p=1.htm': 'query',
    'a.jpg': 'photo',
    'get.php_id=1.pdf': 'paper',
    'logo.svg': 'logo',
    'blob.bin': 'blob',
  });
});

test('clashing URLs all get files, and the same ones a second time', async () => {
  const out = scratch()('out');
  const paths = ['/a', '/a/', '/A', '/a.html', '/a.html/b', '/a/index.html', '/a//', `/${'deep/'.repeat(900)}`];
  const pages = paths.map((at) => saved(at, at));
  await writeFiles(streamOf(pages), out);
  const first = filesIn(out);
  expect(Object.values(first).sort()).toEqual(paths.sort());
  await writeFiles(streamOf(pages), out);
  expect(filesIn(out)).toEqual(first);
});

test.each(['symlinkSync', 'linkSync'])('a link made by %s where a file goes is replaced', async (link) => {
  const file = scratch();
  fs.mkdirSync(file('out/site.test'), { recursive: true });
  fs[link](file('mine', 'precious'), file('out/site.test/a.html'));
  await writeFiles(streamOf([saved('/a', 'page')]), file('out'));
  expect(filesIn(file())).toEqual({ mine: 'precious', 'out/site.test/a.html': 'page' });
});

test('a symbolic link where a folder goes is refused by name', async () => {
  const file = scratch();
  for (const folder of ['out', 'mine']) fs.mkdirSync(file(folder));
  fs.symlinkSync(file('mine'), file('out/site.test'));
  await expect(writeFiles(streamOf([saved('/a/b', 'page')]), file('out'))).rejects.toThrow(/site\.test is a symbolic/);
  expect(fs.readdirSync(file('mine'))).toEqual([]);
});
