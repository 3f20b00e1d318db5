// Gradient descent for the network in src/html/main-content/model.ts. It is seeded: the same pages give the same weights.
import { isSettled } from '../../../src/html/main-content/choose.js';
import * as model from '../../../src/html/main-content/model.js';

const { add, dot, HIDDEN_SIZE, INPUT_SIZE, MARKUP_AT, OPENING_AT, PARENT_AT, PREVIOUS_AT, STATE_SIZE, WORD_SIZE } =
  model;

const EPOCHS = 20;
const BATCH = 8;
const RATE = 0.004;
const MAX_GRADIENT = 0.5;
const DECAY = { network: 0.05, words: 1 };
/** A word counts only if this many sites use it, so that none stands for one site. */
const MIN_SITES = { markup: 50, opening: 120 };
/** Half of the words are dropped, and on some pages all, so that it also serves other languages and frameworks. */
const DROPOUT = 0.5;
const PAGES_WITHOUT = { markup: 0.15, opening: 0.3 };
/** The loss is cross-entropy, less of it for blocks whose children are judged too, minus the page's expected F1. */
const PARENT_LOSS = 0.3;
const F1_LOSS = 3;

let seed = 1;
function random() {
  seed = (seed * 48271) % 0x7fffffff;
  return seed / 0x7fffffff;
}

const nodesIn = (node) => [node, ...node.children.flatMap(nodesIn)];

/** Finds the words of one kind that count, and takes the others out of the examples. */
function vocabulary(examples, kind) {
  const sites = new Map();
  for (const { root, site } of examples) {
    for (const word of nodesIn(root).flatMap((node) => node[kind]))
      sites.set(word, (sites.get(word) ?? new Set()).add(site));
  }
  const counts = (word) => sites.get(word).size >= MIN_SITES[kind];
  for (const node of examples.flatMap(({ root }) => nodesIn(root))) node[kind] = node[kind].filter(counts);
  return [...sites.keys()].filter(counts).sort();
}

/** Weights that are views of one array. */
function layOut(markup, opening) {
  const all = new Float64Array((INPUT_SIZE + STATE_SIZE) * HIDDEN_SIZE + (markup.length + opening.length) * WORD_SIZE);
  let at = 0;
  const take = (length) => {
    at += length;
    return all.subarray(at - length, at);
  };
  const rows = (length) => Array.from({ length: HIDDEN_SIZE }, () => take(length));
  const table = (words) => new Map(words.map((word) => [word, take(WORD_SIZE)]));
  return { all, hidden: rows(INPUT_SIZE), output: rows(STATE_SIZE), markup: table(markup), opening: table(opening) };
}

/** The vectors of each step, kept from page to page because making them takes longer than using them. */
const scratch = [];

/** Runs the network down a page, no further than it needs to go, and gives its steps in order. */
function forward(weights, root) {
  const steps = [];
  const dropped = {
    markup: random() < PAGES_WITHOUT.markup ? 0.9 : DROPOUT,
    opening: random() < PAGES_WITHOUT.opening ? 1 : DROPOUT,
  };
  const visit = (node, parent, previous) => {
    scratch[steps.length] ??= [INPUT_SIZE, HIDDEN_SIZE, STATE_SIZE].map((length) => new Float64Array(length));
    const [input, hidden, error] = scratch[steps.length];
    input.fill(0, MARKUP_AT).set(node.signals);
    const markup = node.markup.filter(() => random() > dropped.markup);
    const opening = node.opening.filter(() => random() > dropped.opening);
    for (const word of markup) add(input, MARKUP_AT, weights.markup.get(word), 1);
    for (const word of opening) add(input, OPENING_AT, weights.opening.get(word), 1);
    const state = model.step(
      weights,
      input,
      hidden,
      parent?.state ?? model.NO_STATE,
      previous?.state ?? model.NO_STATE,
    );
    const share = model.contentShare(state);
    const isRight = Math.abs(share * node.words - node.content) < 0.05 * node.words;
    const isLeaf = node.children.length === 0 || (isRight && isSettled(node, share));
    const step = { node, parent, previous, input, hidden, state, share, markup, opening, isLeaf, error: error.fill(0) };
    steps.push(step);
    if (!isLeaf) node.children.reduce((before, child) => visit(child, step, before), undefined);
    return step;
  };
  visit(root);
  return steps;
}

/** Adds a page's gradient. Each page weighs the same, however long it is. */
function backward(weights, gradient, steps) {
  const expected = (count) => steps.reduce((sum, step) => sum + (step.isLeaf ? step.share * step.node[count] : 0), 0);
  const total = steps[0].node.content + expected('words') + 20;
  const f1 = (2 * expected('content')) / total;
  const inputError = new Float64Array(INPUT_SIZE);
  for (const { node, parent, previous, input, hidden, share, markup, opening, isLeaf, error } of steps.toReversed()) {
    error[0] += ((isLeaf ? 1 : PARENT_LOSS) * (share * node.words - node.content)) / total;
    if (isLeaf) error[0] += (F1_LOSS * share * (1 - share) * (f1 * node.words - 2 * node.content)) / total;
    inputError.fill(0);
    for (let unit = 0; unit < HIDDEN_SIZE; unit++) {
      if (hidden[unit] === 0) continue;
      const unitError = dot(weights.output[unit], error);
      add(gradient.output[unit], 0, error, hidden[unit]);
      const [row, slopes] = [weights.hidden[unit], gradient.hidden[unit]];
      add(slopes, 0, input, unitError);
      for (let i = MARKUP_AT; i < INPUT_SIZE; i++) inputError[i] += unitError * row[i];
    }
    for (let i = MARKUP_AT; i < INPUT_SIZE; i++) inputError[i] *= (1 - Math.abs(input[i]) / 2) ** 2;
    for (const word of markup) addFrom(gradient.markup.get(word), inputError, MARKUP_AT);
    for (const word of opening) addFrom(gradient.opening.get(word), inputError, OPENING_AT);
    if (previous) addFrom(previous.error, inputError, PREVIOUS_AT);
    if (parent) addFrom(parent.error, inputError, PARENT_AT);
    if (parent) addFrom(parent.error, error, 0);
  }
}

function addFrom(sum, vector, at) {
  for (let i = 0; i < sum.length; i++) sum[i] += vector[at + i];
}

/** Adam with weight decay. The result is a moving average of the weights, which is steadier than the last of them. */
export function train(examples) {
  const words = [vocabulary(examples, 'markup'), vocabulary(examples, 'opening')];
  const [weights, gradient, average] = [0, 1, 2].map(() => layOut(...words));
  const [mean, square] = [0, 1].map(() => new Float64Array(weights.all.length));
  const wordsAt = (INPUT_SIZE + STATE_SIZE) * HIDDEN_SIZE;
  for (let i = 0; i < wordsAt; i++) weights.all[i] = (random() - 0.5) * (i < INPUT_SIZE * HIDDEN_SIZE ? 0.4 : 0.1);

  const updates = Math.ceil((EPOCHS * examples.length) / BATCH);
  let waiting = [];
  for (let update = 1; update <= updates; update++) {
    gradient.all.fill(0);
    for (let i = 0; i < BATCH; i++) {
      if (waiting.length === 0) waiting = [...examples];
      const [{ root }] = waiting.splice(Math.floor(random() * waiting.length), 1);
      backward(weights, gradient, forward(weights, root));
    }
    const clip = Math.min(1, MAX_GRADIENT / Math.sqrt(dot(gradient.all, gradient.all)));
    const rate = RATE * Math.min(update / 50, 1.2 - update / updates);
    for (let i = 0; i < mean.length; i++) {
      const slope = gradient.all[i] * clip;
      mean[i] += 0.1 * (slope - mean[i]);
      square[i] += Math.max(0.005, 1 / update) * (slope * slope - square[i]);
      const decay = (i < wordsAt ? DECAY.network : DECAY.words) * weights.all[i];
      weights.all[i] -= rate * (mean[i] / (Math.sqrt(square[i]) + 1e-3) + decay);
      average.all[i] += (8 / (update + 7)) * (weights.all[i] - average.all[i]);
    }
  }
  // In use no word is dropped, so each must weigh less.
  for (let i = wordsAt; i < mean.length; i++) average.all[i] *= 1 - DROPOUT;
  return average;
}
