import { filter } from 'rxjs';
import type { Page, Stage } from './types/page.js';

type Wanted = string | RegExp;

// Soft hyphens and the zero-width characters that only steer line breaking or direction.
const INVISIBLE = /[\xad\u200b\u200e\u200f\u2060\ufeff]/g;
const ODD_SPACE = /[^\S ]\s*| \s+/g;
// Chinese and Japanese put no spaces between words, so a space there is just where the source was wrapped.
const UNSPACED = '[\\u3001-\\u30ff\\u3400-\\u9fff\\uf900-\\ufaff\\uff01-\\uff9f\\ud840-\\ud8bf\\udc00-\\udfff]';
const WRAPS = {
  // A line break in a page's text is the end of a block, and no word goes on past that.
  text: new RegExp(` (?<=${UNSPACED} )(?=${UNSPACED})`, 'g'),
  html: new RegExp(`(?<=${UNSPACED})\\s+(?=${UNSPACED})`, 'g'),
};
// A run of white space in a pattern; or an escape or a class, which must be stepped over whole.
const PATTERN_PIECE = /((?:\\[fnrt]|\\?\s)+)|\\.|\[(?:\\.|[^\]\\])*\]/gs;

/** Composed characters, single plain spaces, and nothing that cannot be seen. */
function tidy(text: string): string {
  return text.replace(INVISIBLE, '').replace(ODD_SPACE, ' ').normalize('NFC');
}

/** Also evens out case, ligatures, full-width forms and curly apostrophes, which a pattern might mean to tell apart. */
function fold(tidied: string): string {
  return tidied
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .replaceAll('ß', 'ss')
    .replaceAll('i\u0307', 'i')
    .replaceAll('’', "'");
}

/** A copy that ignores case and keeps no position between pages. Its own white space is tidied as the text's is. */
function loosen({ source, flags }: RegExp): RegExp {
  const spaced = source.replace(PATTERN_PIECE, (piece, space) => (space === undefined ? piece : ' '));
  return new RegExp(spaced.normalize('NFC'), `${flags.replace(/[giy]/g, '')}i`);
}

/**
 * Keeps the pages in which any of `wanted` occurs, whatever its case or kind of white space.
 * `text` searches the title and the text that a reader sees; `html` searches the source.
 */
export function keyword(wanted: Wanted | readonly Wanted[], where: 'text' | 'html' = 'text'): Stage {
  const all = [wanted].flat();
  const phrases = all.filter((each) => typeof each === 'string').map((phrase) => fold(tidy(phrase)));
  const patterns = all.filter((each) => typeof each !== 'string').map(loosen);

  const matches = (reading: string): boolean => {
    const text = tidy(reading);
    const folded = phrases.length > 0 ? fold(text) : '';
    return phrases.some((phrase) => folded.includes(phrase)) || patterns.some((pattern) => pattern.test(text));
  };
  const occursIn = (text: string): boolean => {
    if (matches(text)) return true;
    const unwrapped = text.replace(WRAPS[where], '');
    return unwrapped.length < text.length && matches(unwrapped);
  };

  return filter((page: Page) => (where === 'html' ? occursIn(page.html) : occursIn(page.title) || occursIn(page.text)));
}
