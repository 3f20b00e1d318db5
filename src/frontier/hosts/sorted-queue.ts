/** A queue in a given order, for items that mostly arrive in that order. Taking the first moves no other. */
export class SortedQueue<T> {
  readonly #order: (a: T, b: T) => number;
  #items: T[] = [];
  #taken = 0;

  constructor(order: (a: T, b: T) => number) {
    this.#order = order;
  }

  get length(): number {
    return this.#items.length - this.#taken;
  }

  get first(): T | undefined {
    return this.length > 0 ? this.#items[this.#taken] : undefined;
  }

  shift(): T | undefined {
    const { first } = this;
    if (first !== undefined && ++this.#taken * 2 >= this.#items.length) {
      this.#items = this.#items.slice(this.#taken);
      this.#taken = 0;
    }
    return first;
  }

  add(item: T): void {
    const items = this.#items;
    let at = items.length;
    while (at > this.#taken && this.#order(items[at - 1] as T, item) > 0) at--;
    if (at === items.length) items.push(item);
    else items.splice(at, 0, item);
  }
}
