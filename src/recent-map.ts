/** A cache that forgets the entry written longest ago once it is full. */
export class RecentMap<Value> extends Map<string, Value> {
  readonly #capacity: number;

  constructor(capacity: number) {
    super();
    this.#capacity = capacity;
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    if (this.size >= this.#capacity) this.delete(this.keys().next().value as string);
    return super.set(key, value);
  }
}
