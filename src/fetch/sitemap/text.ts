import { NOT_A_SITEMAP, type OnUrl, type Reader } from './reader.js';

// Nearly any text is a valid relative URL, so a line has to look like one. `//` and `/*` begin comments in code.
const URL_LINE = /^(?:https?:\/\/|\/(?![/*])\S*$)/i;

/** A sitemap with one URL to a line. */
export class TextReader implements Reader {
  readonly #onUrl: OnUrl;
  #unfinishedLine = '';
  #sawUrl = false;

  constructor(onUrl: OnUrl) {
    this.#onUrl = onUrl;
  }

  write(text: string): void {
    const lines = text.split(/[\r\n]+/);
    lines[0] = this.#unfinishedLine + lines[0];
    this.#unfinishedLine = lines.pop() as string;
    for (const line of lines) this.#read(line.trim());
  }

  end(): void {
    this.write('\n');
  }

  #read(line: string): void {
    if (URL_LINE.test(line)) {
      this.#sawUrl = true;
      this.#onUrl('pages', line);
    } else if (!this.#sawUrl && line !== '' && !line.startsWith('#')) {
      throw new Error(NOT_A_SITEMAP);
    }
  }
}
