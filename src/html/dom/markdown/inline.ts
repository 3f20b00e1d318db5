import { collapse } from '../text.js';

export interface Style {
  link: string | undefined;
  strong: boolean;
  emphasis: boolean;
  struck: boolean;
  code: boolean;
}

export const PLAIN: Style = { link: undefined, strong: false, emphasis: false, struck: false, code: false };

/** Text in one style, or an image and its description. */
interface Run {
  text: string;
  style: Style;
  image: string | undefined;
}

/** Outermost first. */
const MARKS = [
  ['struck', '~~'],
  ['strong', '**'],
  ['emphasis', '*'],
] as const;

// Most text is printable ASCII with single spaces, and this one test spares it two replacements.
const UNTIDY = /[^ -~]| {2}/;
const MAYBE_SYNTAX = /[\\`*[\]~<&_]/;
const SYNTAX = /[\\`*[\]~]|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;
const BLOCK_OPENER = /^(?:[>|]|#(?=#{0,5}(?: |$))|\+(?= |$)|[-=:](?=[-=:| ]|$))/;
const ENDS_IN_WORD = /[^\s\p{P}\p{S}]$/u;
const STARTS_WITH_WORD = /^[^\s\p{P}\p{S}]/u;

/** One line of prose. It takes a page's text, collapses white space as a browser does, and gives Markdown. */
export class Line {
  readonly #runs: Run[] = [];
  #afterSpace = true;

  get isEmpty(): boolean {
    return this.#runs.length === 0;
  }

  addText(source: string, style: Style): void {
    let text = source === '\n' ? ' ' : UNTIDY.test(source) ? collapse(printable(source)) : source;
    if (this.#afterSpace && text.startsWith(' ')) text = text.slice(1);
    if (text === '') return;
    this.#afterSpace = text.endsWith(' ');
    const last = this.#runs.at(-1);
    if (last !== undefined && last.image === undefined && looksSame(last.style, style)) last.text += text;
    else this.#runs.push({ text, style, image: undefined });
  }

  addImage(description: string, image: string, { link }: Style): void {
    this.#runs.push({ text: collapse(printable(description)).trim(), style: { ...PLAIN, link }, image });
    this.#afterSpace = false;
  }

  toMarkdown(): string {
    const groups = groupBy(this.#runs, (run) => run.style.link);
    const parts = groups.map(([link, runs], i) => {
      const text = marked(runs, 0);
      if (link !== undefined) return aroundWords(text, (words) => `[${words}](${destination(link)})`);
      // Before a link, "!" would make it an image.
      return i < groups.length - 1 && text.endsWith('!') ? `${text.slice(0, -1)}\\!` : text;
    });
    const line = parts.join('').trim();
    return line.replace(BLOCK_OPENER, '\\$&').replace(/^(\d+)([.)])(?= |$)/, '$1\\$2');
  }
}

/** Without control characters: they could drive a terminal, and a carriage return would end a line. */
export function printable(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what this removes
  return text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, (control) => (/\s/.test(control) ? ' ' : ''));
}

/** Backticks enough to fence `code`. */
export function fenceFor(code: string, atLeast: number): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(atLeast, longest + 1));
}

// Code takes no marks, so that two code spans never touch: their backticks would run together.
function looksSame(a: Style, b: Style): boolean {
  return a === b || (a.link === b.link && a.code === b.code && (a.code || MARKS.every(([key]) => a[key] === b[key])));
}

function groupBy<Key>(runs: Run[], keyOf: (run: Run) => Key): [Key, Run[]][] {
  const groups: [Key, Run[]][] = [];
  for (const run of runs) {
    const key = keyOf(run);
    const last = groups.at(-1);
    if (last !== undefined && last[0] === key) last[1].push(run);
    else groups.push([key, [run]]);
  }
  return groups;
}

function marked(runs: Run[], level: number): string {
  const entry = MARKS[level];
  if (entry === undefined) return runs.map(leaf).join('');
  const [key, mark] = entry;
  const isOn = ({ style }: Run): boolean => style[key] && !style.code;
  if (!runs.some(isOn)) return marked(runs, level + 1);
  const groups = groupBy(runs, isOn);
  const parts = groups.map(([, group]) => marked(group, level + 1));
  return parts
    .map((text, i) => {
      if (!groups[i]?.[0] || !canMark(parts[i - 1] ?? '', text, parts[i + 1] ?? '')) return text;
      return aroundWords(text, (words) => mark + words + mark);
    })
    .join('');
}

/** Markdown shows a mark as it stands where it lies between a letter outside and punctuation inside, or by another. */
function canMark(before: string, text: string, after: string): boolean {
  const [tail, head] = [before.slice(-2), after.slice(0, 2)];
  const opens = text.startsWith(' ') || (ENDS_IN_WORD.test(tail) ? STARTS_WITH_WORD.test(text) : !tail.endsWith('*'));
  const closes =
    text.endsWith(' ') || (STARTS_WITH_WORD.test(head) ? ENDS_IN_WORD.test(text.slice(-2)) : !head.startsWith('*'));
  return opens && closes;
}

function aroundWords(text: string, wrap: (words: string) => string): string {
  const words = text.trim();
  if (words === '') return text;
  return `${text.startsWith(' ') ? ' ' : ''}${wrap(words)}${text.endsWith(' ') ? ' ' : ''}`;
}

function leaf({ text, style, image }: Run): string {
  if (image !== undefined) return `![${escapeText(text)}](${destination(image)})`;
  return style.code ? aroundWords(text, codeSpan) : escapeText(text);
}

function codeSpan(code: string): string {
  if (!code.includes('`')) return `\`${code}\``;
  const fence = fenceFor(code, 1);
  return `${fence} ${code} ${fence}`;
}

function escapeText(text: string): string {
  // Not every dialect takes "\<" for text, and every one takes "&lt;".
  return MAYBE_SYNTAX.test(text) ? text.replace(SYNTAX, '\\$&').replace(/<(?!=? )/g, '&lt;') : text;
}

function destination(url: string): string {
  return url.replace(/[\s<>`|\\]/g, encodeURIComponent).replace(/[()]|&(?=#?\w+;)/g, '\\$&');
}
