// What the applications are filled with. Each piece ends in a mark of its own, by which it is known to have been found.
const WORDS = 'tea leaf water kettle cup steam garden harvest roll dry smoke blend pour warm pot sip hill mist'.split(
  ' ',
);

export const MARK = /zq\d+qz/g;

let seed = 1;
let marks = 0;

export function words(count) {
  return Array.from({ length: count }, () => {
    seed = (seed * 48271) % 2147483647;
    return WORDS[seed % WORDS.length];
  }).join(' ');
}

/** Too long for an excerpt to reach its mark. */
export const piece = () => `${words(80)} zq${++marks}qz`;
export const piecesMade = () => marks;
