import { expect, test } from 'vitest';
import { writeMarkdown } from '../../src/saved/export/markdown.js';
import { scratch } from '../support/scratch.js';
import { range } from '../support/site.js';
import { filesIn, SITE, saved, streamOf } from './pages.js';

async function exported(...pages) {
  const out = scratch()('out');
  const count = await writeMarkdown(streamOf(pages), out);
  const files = filesIn(`${out}/site.test`);
  expect(Object.keys(files)).toHaveLength(count);
  return files;
}

test('each HTML page gets a file with front matter', async () => {
  const paper = saved('/a.pdf', 'x', { contentType: 'application/pdf' });
  expect(await exported(saved('/docs/tea.html', '<title>茶</title><h1>Tea</h1>'), paper)).toEqual({
    'docs/tea.md': `---\nurl: "${SITE}/docs/tea.html"\ntitle: "茶"\n---\n\n# Tea\n`,
  });
});

test('a title cannot leave its string', async () => {
  const title = 'a: "b"\n---\n\\ <i>\x1b\x85\u2028';
  const line = (await exported(saved('/', 'x', { title })))['index.md'].split('\n')[2];
  expect(line).toMatch(/^title: "[ -;=-~]*"$/);
  expect(JSON.parse(line.slice('title: '.length))).toBe(title);
});

test('a page past the limits says so, and costs no other', async () => {
  const swelling = range(1000, (i) => `<p><b id=${i}>`).join('') + '<p>x'.repeat(5000);
  const files = await exported(saved('/bad', swelling), saved('/good', 'fine'));
  expect(files['bad.md']).toMatch(/^error: "Unclosed tags/m);
  expect(files['good.md']).toMatch(/fine\n$/);
});
