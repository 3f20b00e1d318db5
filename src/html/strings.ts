const UNCOLLAPSED = /[\t\n\f\r][\t\n\f\r ]*| [\t\n\f\r ]+/g;

export const NON_ASCII: RegExp = /[\x80-\uffff]/;

/** Each run of HTML's white space becomes one space. A no-break space is not white space. */
export function collapseSpaces(text: string): string {
  return text.replace(UNCOLLAPSED, ' ');
}

/** For collapsed text, which has at most one space at either end. */
export function trimSpace(text: string): string {
  return text.slice(text.startsWith(' ') ? 1 : 0, text.endsWith(' ') ? -1 : undefined);
}
