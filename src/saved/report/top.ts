/** The few highest-scoring of any number of items, highest first. */
export class Top<T> {
  readonly items: T[] = [];
  readonly #size: number;
  readonly #score: (item: T) => number;

  constructor(size: number, score: (item: T) => number) {
    this.#size = size;
    this.#score = score;
  }

  add(item: T): void {
    const score = this.#score(item);
    let at = this.items.length;
    while (at > 0 && this.#score(this.items[at - 1] as T) < score) at--;
    if (at === this.#size) return;
    this.items.splice(at, 0, item);
    if (this.items.length > this.#size) this.items.pop();
  }
}
