// Fits the weights of the main content's model: fit.js [--hold-out FIFTH] FOLDER... > weights.json
import { parseArgs } from 'node:util';
import { outlineOf } from '../../../src/html/main-content/blocks.js';
import { SIGNALS } from '../../../src/html/main-content/signals.js';
import { markupWords, openingWords } from '../../../src/html/main-content/words.js';
import { label } from './label.js';
import { pagesIn, wordsOf } from './pages.js';
import { train } from './train.js';

/** A page's blocks, each with what the model is told of it and with its label. */
function exampleOf(tree, text) {
  const page = outlineOf(tree);
  const labels = label(page.root, text);
  const nodeOf = (block, parent, previous, next) => ({
    ...labels.get(block),
    length: block.length,
    inLandmarks: block.inLandmarks,
    signals: Object.values(SIGNALS).map((signal) => signal({ block, parent, previous, next, page })),
    markup: [...markupWords(block, tree)],
    opening: [...openingWords(block)],
    children: block.children?.map((child, i, all) => nodeOf(child, block, all[i - 1], all[i + 1])) ?? [],
  });
  return nodeOf(page.root, page.root);
}

const { values, positionals } = parseArgs({
  options: { 'hold-out': { type: 'string', multiple: true } },
  allowPositionals: true,
});
const examples = [];
for (const { parse, text, site, fifth, type } of positionals.flatMap(pagesIn)) {
  if (type !== 'manual' && values['hold-out']?.includes(String(fifth))) continue;
  const root = exampleOf(parse(), text);
  // The text of some pages was taken from their scripts, or is missing.
  if (root.content > wordsOf(text).length / 2) examples.push({ root, site });
}

const { hidden, output, markup, opening } = train(examples);
const numbers = (vector) => Array.from(vector, (weight) => Math.round(1000 * weight)).join(' ');
const table = (words) => Object.fromEntries(Array.from(words, ([word, vector]) => [word, numbers(vector)]));
const about = 'Written by test/markdown/model/fit.js from WCXB, by Murrough Foley (CC BY 4.0). See docs/markdown.md.';
const saved = {
  about,
  hidden: hidden.map(numbers),
  output: output.map(numbers),
  markup: table(markup),
  opening: table(opening),
};
console.log(JSON.stringify(saved, null, 2));
