import { unicodeEscape } from './unicode-escape.js';

/** Controls, line breaks, and the marks that reorder text. */
const UNPRINTABLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Makes text from a page safe as part of one line on a terminal or in a log. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, unicodeEscape);
}
