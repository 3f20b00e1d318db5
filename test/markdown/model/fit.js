// Fits the weights of the main content's model: fit.js [--hold-out FIFTH] FOLDER... > weights.json
import { parseArgs } from 'node:util';
import { outlineOf } from '../../../src/html/main-content/blocks.js';
import { describe, INPUTS } from '../../../src/html/main-content/model.js';
import { label } from './label.js';
import { pagesIn, wordsOf } from './pages.js';
import { train } from './train.js';

/** A page's blocks, each with what the model is told of it and with its label. */
function exampleOf(tree, text) {
  const page = outlineOf(tree);
  const labels = label(page.root, text);
  const nodeOf = (block, parent, previous, next) => {
    const described = new Float32Array(INPUTS.length);
    describe({ block, parent, previous, next, page }, described);
    const children = block.children?.map((child, i, all) => nodeOf(child, block, all[i - 1], all[i + 1])) ?? [];
    return { ...labels.get(block), length: block.length, inLandmarks: block.inLandmarks, described, children };
  };
  return nodeOf(page.root, page.root);
}

const { values, positionals } = parseArgs({
  options: { 'hold-out': { type: 'string', multiple: true } },
  allowPositionals: true,
});
const examples = [];
for (const { parse, text, fifth, type } of positionals.flatMap(pagesIn)) {
  if (type !== 'manual' && values['hold-out']?.includes(String(fifth))) continue;
  const root = exampleOf(parse(), text);
  // The text of some pages was taken from their scripts, or is missing.
  if (root.content > wordsOf(text).length / 2) examples.push(root);
}

const { inputs, hidden } = train(examples);
const numbers = (vector) => Array.from(vector, (weight) => Math.round(100 * weight)).join(' ');
const saved = {
  about: 'Written by test/markdown/model/fit.js from WCXB, by Murrough Foley (CC BY 4.0). See docs/markdown.md.',
  inputs: Object.fromEntries(INPUTS.map((name, i) => [name, numbers(inputs[i])])),
  hidden: hidden.map(numbers),
};
console.log(JSON.stringify(saved, null, 2));
