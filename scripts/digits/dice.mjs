// Random choices that a seed repeats.
export class Dice {
  #state;

  constructor(seed) {
    this.#state = seed;
  }

  between(low, high) {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) | 0;
    return low + (high - low) * (this.#state / 2 ** 32 + 0.5);
  }

  /** Within `reach` of zero, and more often near it. */
  around(reach) {
    return this.between(0, reach) - this.between(0, reach);
  }

  chance(probability) {
    return this.between(0, 1) < probability;
  }

  shuffled(items) {
    return items
      .map((item) => ({ item, place: this.between(0, 1) }))
      .sort((a, b) => a.place - b.place)
      .map(({ item }) => item);
  }
}
