import { createHash } from 'node:crypto';

// 16 MB. It wrongly knows about one key in a million after a million keys, and one in 200 after ten million.
const BITS = 2 ** 27;

/** A set of fixed size, which may claim a key that it was never given but never forgets one. The same in every run. */
export class BloomFilter {
  readonly #bytes = new Uint8Array(BITS / 8);

  add(key: string): void {
    for (const bit of bitsOf(key)) this.#bytes[bit >>> 3] = this.#byteAt(bit) | (1 << (bit & 7));
  }

  mayHave(key: string): boolean {
    return bitsOf(key).every((bit) => this.#byteAt(bit) & (1 << (bit & 7)));
  }

  #byteAt(bit: number): number {
    return this.#bytes[bit >>> 3] as number;
  }
}

function bitsOf(key: string): number[] {
  const hash = createHash('sha256').update(key).digest();
  return [0, 4, 8, 12].map((offset) => hash.readUInt32LE(offset) % BITS);
}
