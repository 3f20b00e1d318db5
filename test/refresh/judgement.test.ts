import { expect, test } from 'vitest';
import { fingerprintOf } from '../../src/refresh/fingerprint.js';
import { Judgement, signsOf } from '../../src/refresh/judgement.js';
import { range } from '../support/site.js';

const word = (n) => [...String(n)].map((digit) => 'bdfgklmnpr'[digit]).join('a');
const story = (n) => `<p>The story of ${word(n)}, told at length. ${`More of ${word(n + 1)}. `.repeat(20)}`;
const FOOTER = `<footer>${'All rights are reserved. '.repeat(80)}</footer>`;
const bare = (_, content) => content;
const template = (n, content) =>
  `<nav><a href=/>Home</a> <a href=/x>${word(n % 7)}</a> <b>${word(n)}</b></nav><h1>On ${word(n)}</h1>${content}${FOOTER}`;

function suspects(changed, content, layout) {
  const judgement = new Judgement();
  const signs = range(changed, (n) => {
    const record = { url: `http://site.test/${n}`, kind: 'html', title: `${word(n)} | Shop` };
    const [before, page] = [story(n), content(n)].map((each) =>
      fingerprintOf({ record, body: Buffer.from(layout(n, each)) }),
    );
    return signsOf(record.url, before, { kind: 'page', page });
  });
  for (const each of signs) judgement.add(each);
  return signs.filter((each) => judgement.causeFor(each, 500)).length;
}

const cases = [
  ['a database error', 100, () => '<p>Error establishing a database connection', 100],
  ['a small section under maintenance', 4, () => '<p>We will be back soon.', 4],
  ['a small section behind a login', 4, () => '<form><input type=password></form>', 4],
  ['unknown words with a request id', 100, (n) => `<p>Virhe sivulla /${n}, tunnus a${n}f`, 100],
  ['a few pages with unknown words', 10, () => '<p>Ilmoitus on poistettu', 0],
  ['many expired adverts', 100, () => '<p>This advert has expired.', 0],
  ['a banner about maintenance', 500, (n) => `<p>Scheduled maintenance on Sunday${story(n)}`, 0],
  ['a new login box', 500, (n) => `<input type=password>${story(n)}`, 0],
  ['new stories', 500, (n) => story(n + 1000), 0],
];

test.each(cases)('%s', (_, changed, content, expected) => {
  expect([bare, template].map((layout) => suspects(changed, content, layout))).toEqual([expected, expected]);
});
