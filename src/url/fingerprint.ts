// Random for each process, so that no site can prepare URLs that collide.
const SEED_A = (Math.random() * 2 ** 32) | 0;
const SEED_B = (Math.random() * 2 ** 32) | 0;

/** A 64-bit digest in two halves. It is built up in place, so that the hottest loops allocate nothing. */
export class Fingerprint {
  a = 0;
  b = 0;

  reset(): this {
    this.a = SEED_A;
    this.b = SEED_B;
    return this;
  }

  /** `b` takes in every state of `a`, so a word that happens to undo the last one's effect on `a` is still told apart. */
  add(word: number): void {
    const a = Math.imul(this.a ^ word, 0x9e3779b1);
    this.a = a ^ (a >>> 15);
    const b = Math.imul(this.b + this.a, 0x85ebca77);
    this.b = b ^ (b >>> 13);
  }

  /** Becomes the fingerprint of `text`. */
  of(text: string): this {
    this.reset().add(text.length);
    let at = text.length - 1;
    for (; at > 0; at -= 2) this.add(text.charCodeAt(at) | (text.charCodeAt(at - 1) << 16));
    if (at === 0) this.add(text.charCodeAt(0));
    return this;
  }
}
