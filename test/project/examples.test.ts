import fs from 'node:fs';
import { expect, test } from 'vitest';
import { PROJECT, rxcrawl, startProgram } from '../support/command.js';
import { scratch } from '../support/scratch.js';
import { anchors, serve } from '../support/site.js';

const example = (name) => `${PROJECT}docs/examples/${name}`;
const shop = () => serve({ '/': anchors('/product/pot', '/?sort=price'), '/product/pot': '<p class=price>$ 9.50' });

test('the custom operator keeps products and adds their prices', async () => {
  const { printed } = await rxcrawl((await shop()).url(), '--use', example('price-stage.js'));
  expect([printed.ok, printed.at('/product/pot').data]).toEqual([['/product/pot'], { price: 9.5 }]);
});

test('the pipeline assembled by hand crawls and saves', async () => {
  const db = scratch()('db');
  const { printed } = await startProgram(process.execPath, [example('by-hand.js'), (await shop()).url(), db]).result;
  expect(printed.paths).toEqual(['/', '/product/pot']);
  expect((await rxcrawl('export', db, '--fields', 'text')).printed.at('/product/pot').text).toBe('$ 9.50');
});

test.each(['price-stage.js', 'by-hand.js'])('the manual shows %s as it is', (name) => {
  expect(fs.readFileSync(`${PROJECT}docs/library.md`, 'utf8')).toContain(fs.readFileSync(example(name), 'utf8'));
});
