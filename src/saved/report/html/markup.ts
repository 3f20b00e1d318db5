import { escapeUTF8 } from 'entities/escape';

/** Markup of our own. Any other value that goes into a template is text, and is escaped. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Part = Markup | string | number | false | readonly Part[];

export function html(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(String.raw({ raw: strings }, ...parts.map(sourceOf)));
}

function sourceOf(part: Part): string {
  if (part instanceof Markup) return part.source;
  if (part === false) return '';
  return typeof part === 'object' ? part.map(sourceOf).join('') : escapeUTF8(String(part));
}
