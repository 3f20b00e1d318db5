import { getBOMEncoding, isomorphicDecode, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { sniffUtf16 } from '../robots/utf16.js';
import type { OnUrl, Reader } from './reader.js';
import { TextReader } from './text.js';
import { XmlReader } from './xml.js';

const DECLARED_ENCODING = /<\?xml\s[^>]*?encoding\s*=\s*["']?([\w.:-]+)/i;
const DECLARATION_BYTES = 1024;

/** Decodes a sitemap's bytes and passes them to the reader for its format, both told from how the file begins. */
export class SitemapDocument {
  readonly #onUrl: OnUrl;
  #decoder: InstanceType<typeof TextDecoder> | undefined;
  #reader: Reader | undefined;

  constructor(onUrl: OnUrl) {
    this.#onUrl = onUrl;
  }

  write(chunk: Buffer): void {
    this.#decoder ??= new TextDecoder(encodingOf(chunk));
    const text = this.#decoder.decode(chunk, { stream: true });
    this.#reader ??= this.#readerFor(text.trimStart());
    this.#reader?.write(text);
  }

  end(): void {
    if (this.#reader === undefined) throw new Error('it is empty');
    this.#reader.end();
  }

  #readerFor(start: string): Reader | undefined {
    if (start === '') return undefined;
    const isXml = start.includes('<') && !/^(?:https?:|[/#])/i.test(start);
    return isXml ? new XmlReader(this.#onUrl) : new TextReader(this.#onUrl);
  }
}

function encodingOf(head: Buffer): string {
  const evident = getBOMEncoding(head) ?? sniffUtf16(head);
  if (evident !== undefined) return evident;
  const label = DECLARED_ENCODING.exec(isomorphicDecode(head.subarray(0, DECLARATION_BYTES)))?.[1];
  const declared = normalizeEncoding(label ?? '');
  // A declaration that could be read as ASCII is wrong if it says UTF-16.
  return declared === null || declared === 'replacement' || declared.startsWith('utf-16') ? 'utf-8' : declared;
}
