// A small neural network that runs down a page's blocks. From a block's signals and words, and from the states of its
// parent and of the block before it, one hidden layer works out how the block's state differs from its parent's. The
// first number of a state is the log-odds that text in the block is content. test/markdown/model fits the weights.
import { type Place, SIGNALS } from './signals.js';
import { markupWords, openingWords } from './words.js';

export const WORD_SIZE = 6;
export const STATE_SIZE = 8;
export const HIDDEN_SIZE = 32;

const signals = Object.values(SIGNALS);
// Where each part of the input starts. The signals come first.
export const MARKUP_AT: number = signals.length;
export const OPENING_AT: number = MARKUP_AT + WORD_SIZE;
export const PARENT_AT: number = OPENING_AT + WORD_SIZE;
export const PREVIOUS_AT: number = PARENT_AT + STATE_SIZE;
export const INPUT_SIZE: number = PREVIOUS_AT + STATE_SIZE;

export type Vector = Float64Array;

export interface Weights {
  /** For each hidden unit, a weight for each input. */
  hidden: Vector[];
  /** For each hidden unit, what it adds to the state. */
  output: Vector[];
  markup: Map<string, Vector>;
  opening: Map<string, Vector>;
}

/** The weights as they are saved: in thousandths, with the numbers of a vector in one string. */
export interface SavedWeights {
  hidden: string[];
  output: string[];
  markup: Record<string, string>;
  opening: Record<string, string>;
}

export function readWeights({ hidden, output, markup, opening }: SavedWeights): Weights {
  const vector = (numbers: string): Vector =>
    new Float64Array(numbers.split(' ').map((number) => Number(number) / 1000));
  const table = (words: Record<string, string>): Map<string, Vector> =>
    new Map(Object.entries(words).map(([word, numbers]) => [word, vector(numbers)]));
  return { hidden: hidden.map(vector), output: output.map(vector), markup: table(markup), opening: table(opening) };
}

export const NO_STATE: Vector = new Float64Array(STATE_SIZE);

const input = new Float64Array(INPUT_SIZE);
const hidden = new Float64Array(HIDDEN_SIZE);

export function stateOf(weights: Weights, place: Place, parent: Vector, previous: Vector): Vector {
  input.fill(0);
  signals.forEach((signal, i) => {
    input[i] = signal(place);
  });
  for (const word of markupWords(place.block, place.page.tree)) add(input, MARKUP_AT, weights.markup.get(word), 1);
  for (const word of openingWords(place.block)) add(input, OPENING_AT, weights.opening.get(word), 1);
  return step(weights, input, hidden, parent, previous);
}

/** Takes an `input` with the signals and the sums of the words' vectors, and fills in the rest of it and `hidden`. */
export function step(weights: Weights, input: Vector, hidden: Vector, parent: Vector, previous: Vector): Vector {
  input.set(parent, PARENT_AT);
  input.set(previous, PREVIOUS_AT);
  for (let i = MARKUP_AT; i < INPUT_SIZE; i++) input[i] = squash(input[i] as number);
  const state = new Float64Array(parent);
  for (let unit = 0; unit < HIDDEN_SIZE; unit++) {
    const activation = Math.max(0, dot(weights.hidden[unit] as Vector, input));
    hidden[unit] = activation;
    if (activation > 0) add(state, 0, weights.output[unit], activation);
  }
  return state;
}

/** The share of a block's text that is thought to be content. */
export function contentShare(state: Vector): number {
  return 1 / (1 + Math.exp(-(state[0] as number)));
}

/** Into the range from -2 to 2. */
function squash(value: number): number {
  return value / (1 + Math.abs(value) / 2);
}

export function add(sum: Vector, at: number, vector: Vector | undefined, factor: number): void {
  if (vector === undefined) return;
  for (let i = 0; i < vector.length; i++) (sum[at + i] as number) += factor * (vector[i] as number);
}

export function dot(first: Vector, second: Vector): number {
  let sum = 0;
  for (let i = 0; i < first.length; i++) sum += (first[i] as number) * (second[i] as number);
  return sum;
}
