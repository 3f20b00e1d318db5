import { Fingerprint } from './fingerprint.js';
import { FingerprintMap } from './fingerprint-map.js';
import type { UrlResolver } from './resolver.js';

/** Small enough to stay near the processor. */
const SLOTS = 2 ** 16;

const SLASH = 0x2f;
const QUESTION = 0x3f;
// Several bytes as one little-endian word.
const QUOTES = 0x22222222;
const DOT_DOT_SLASH = 0x2f2e2e;
const HTTP = 0x70747468;
const COLON_SLASHES = 0x2f2f3a;
const S_COLON_SLASHES = 0x2f2f3a73;
const LOWER_CASE = 0x20202020;
const THREE_BYTES = 0xffffff;

const MAX_LEVEL = 64;
const ROOT = 0;
const WHOLE_BASE = -1;

/**
 * The references that a crawl has met lately, each with the folder that it starts from. Nearly all of a page's links
 * are among them, and are known from their bytes alone, with no string made and no URL resolved.
 */
export class MetReferences {
  readonly #depths = new FingerprintMap(SLOTS);
  readonly #print = new Fingerprint();

  /**
   * Those of a page's references that were not met at `depth` or less, and from now on count as met. A number is the
   * end of an ASCII reference that follows `href="` in `body`. Any other reference is always kept.
   */
  sift<Other>(references: (number | Other)[], body: Buffer, resolver: UrlResolver, depth: number): (number | Other)[] {
    if (resolver.root === '') return references;
    const bytes = new DataView(body.buffer, body.byteOffset, body.length);
    const print = this.#print;
    const folders: Fingerprint[] = [];
    const fresh: (number | Other)[] = [];
    let hasSelf = false;
    for (const end of references) {
      if (typeof end === 'number') {
        const start = takeInQuoted(bytes, end, print.reset());
        const level = levelOf(bytes, start, end);
        if (level !== WHOLE_BASE) {
          folders[level] ??= new Fingerprint().of(level === ROOT ? resolver.root : resolver.folder(level - 1));
          print.add(folders[level].a);
          print.add(folders[level].b);
          if (!this.#depths.lowerAt(print, depth)) continue;
        } else if (start === end) {
          if (hasSelf) continue;
          hasSelf = true;
        }
      }
      fresh.push(end);
    }
    return fresh;
  }
}

/** Adds the ASCII bytes from `end` back to the nearest quote, four at a time. Gives the position after that quote. */
function takeInQuoted(bytes: DataView, end: number, print: Fingerprint): number {
  for (let start = end; ; start -= 4) {
    const word = bytes.getInt32(start - 4, true);
    print.add(word);
    const quoteBits = ~((word ^ QUOTES) + 0x7f7f7f7f) & 0x80808080;
    if (quoteBits !== 0) return start - (Math.clz32(quoteBits) >> 3);
  }
}

/** How much of its base a reference depends on: the root, the whole, or else one more than its count of "../". */
function levelOf(bytes: DataView, start: number, end: number): number {
  const first = bytes.getUint8(start);
  if (start === end || first === QUESTION) return WHOLE_BASE;
  if (first === SLASH) return ROOT;
  // A bare "http:" stands for the page itself.
  if (end - start > 4 && (bytes.getInt32(start, true) | LOWER_CASE) === HTTP) {
    const next = end - start < 8 ? 0 : bytes.getInt32(start + 4, true);
    return next === S_COLON_SLASHES || (next & THREE_BYTES) === COLON_SLASHES ? ROOT : WHOLE_BASE;
  }
  let level = 1;
  for (let at = start; at + 3 <= end && (bytes.getInt32(at, true) & THREE_BYTES) === DOT_DOT_SLASH; at += 3) level++;
  return level > MAX_LEVEL ? WHOLE_BASE : level;
}
