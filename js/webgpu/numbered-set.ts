// Things that the core holds by number. No number is 0, and they are used again.

export class NumberedSet<T> {
  readonly #items: (T | undefined)[] = [undefined];
  readonly #freeNumbers: number[] = [];

  add(item: T): number {
    const number = this.#freeNumbers.pop() ?? this.#items.length;
    this.#items[number] = item;
    return number;
  }

  get(number: number): T {
    return this.#items[number]!;
  }

  remove(number: number): T {
    const item = this.get(number);
    this.#items[number] = undefined;
    this.#freeNumbers.push(number);
    return item;
  }

  *[Symbol.iterator](): Iterator<T> {
    for (const item of this.#items) if (item) yield item;
  }
}
