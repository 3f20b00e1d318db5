import { collapse } from '../dom/text.js';

/** Weakest first. Text has only its strongest mark, since Markdown often misreads nested ones. */
const MARKS = ['', '*', '**', '~~', '`'] as const;

export type Mark = (typeof MARKS)[number];

export interface Style {
  link: string | undefined;
  mark: Mark;
}

export const PLAIN: Style = { link: undefined, mark: '' };

export function withMark(style: Style, mark: Mark): Style {
  return MARKS.indexOf(mark) > MARKS.indexOf(style.mark) ? { link: style.link, mark } : style;
}

/** Text in one style, or an image and its description. */
interface Run extends Style {
  text: string;
  image: string | undefined;
}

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

  addText(source: string, { link, mark }: Style): void {
    let text = source === '\n' ? ' ' : UNTIDY.test(source) ? collapse(printable(source)) : source;
    if (this.#afterSpace && text.startsWith(' ')) text = text.slice(1);
    if (text === '') return;
    this.#afterSpace = text.endsWith(' ');
    const last = this.#runs.at(-1);
    if (last?.mark === mark && last.link === link && last.image === undefined) last.text += text;
    else this.#runs.push({ link, mark, text, image: undefined });
  }

  addImage(description: string, image: string, { link }: Style): void {
    this.#runs.push({ link, mark: '', text: collapse(printable(description)).trim(), image });
    this.#afterSpace = false;
  }

  toMarkdown(): string {
    const parts: string[] = [];
    for (const [link, runs] of byLink(this.#runs)) {
      const text = marked(runs);
      const part = link === undefined ? text : aroundWords(text, (words) => `[${words}](${destination(link)})`);
      // Before a link, "!" would make it an image.
      if (part.startsWith('[') && parts.at(-1)?.endsWith('!')) parts.push(`${parts.pop()?.slice(0, -1)}\\!`);
      parts.push(part);
    }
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

function byLink(runs: Run[]): [link: string | undefined, runs: Run[]][] {
  const groups: [string | undefined, Run[]][] = [];
  for (const run of runs) {
    const last = groups.at(-1);
    if (last !== undefined && last[0] === run.link) last[1].push(run);
    else groups.push([run.link, [run]]);
  }
  return groups;
}

function marked(runs: Run[]): string {
  const texts = runs.map(leaf);
  runs.forEach(({ mark }, i) => {
    const text = texts[i] as string;
    if (mark === '' || mark === '`' || !canMark(texts[i - 1] ?? '', text, texts[i + 1] ?? '')) return;
    texts[i] = aroundWords(text, (words) => mark + words + mark);
  });
  return texts.join('');
}

/** A mark shows as it stands where it touches another, or has a letter outside it and punctuation inside. */
function canMark(before: string, text: string, after: string): boolean {
  const tail = before.slice(-2);
  const opens = text.startsWith(' ') || (ENDS_IN_WORD.test(tail) ? STARTS_WITH_WORD.test(text) : !/[*~]$/.test(tail));
  return opens && (text.endsWith(' ') || !STARTS_WITH_WORD.test(after) || ENDS_IN_WORD.test(text.slice(-2)));
}

function aroundWords(text: string, wrap: (words: string) => string): string {
  const words = text.trim();
  if (words === '') return text;
  return `${text.startsWith(' ') ? ' ' : ''}${wrap(words)}${text.endsWith(' ') ? ' ' : ''}`;
}

function leaf({ text, mark, image }: Run): string {
  if (image !== undefined) return `![${escapeText(text)}](${destination(image)})`;
  return mark === '`' ? aroundWords(text, codeSpan) : escapeText(text);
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
