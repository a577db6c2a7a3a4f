// What a traced graph took from JavaScript, and so must still be true when the graph is used again.

import { executingEagerly } from './mode.js';
import type { Tensor } from './tensor.js';

let current: Assumptions | undefined;

export class Assumptions {
  /** The traced function that the graph is one of. */
  readonly owner: object;
  /** False if the graph may have taken something from state that cannot be seen from outside. */
  areComplete = true;
  /** About how many items `hold` compares. */
  cost = 0;
  /** Whether the function uses something that works only in a graph. */
  needsGraph = false;
  drawsFromSeed = false;
  /** Once it has a seeded op of its own, how many of its owner's graphs had one before it. */
  seededOrdinal: number | undefined;
  readonly #values = new Map<() => unknown, unknown>();
  readonly #captured = new Set<Tensor>();

  constructor(owner: object) {
    this.owner = owner;
  }

  /** Calls `trace`, and gathers what it assumes. */
  gather<T>(trace: () => T): T {
    const outer = current;
    // eslint-disable-next-line @typescript-eslint/no-this-alias
    current = this;
    try {
      return trace();
    } finally {
      current = outer;
    }
  }

  /** Assumes that `read` will give `value`. Only the first call for each `read` counts. */
  expect(read: () => unknown, value: unknown): void {
    if (!this.#values.has(read)) this.#values.set(read, value);
  }

  noteCaptured(tensor: Tensor): void {
    this.#captured.add(tensor);
  }

  hasCaptured(tensor: Tensor): boolean {
    return this.#captured.has(tensor);
  }

  /** Takes on those of a graph whose nodes join this one. */
  adopt(inner: Assumptions): void {
    for (const [read, value] of inner.#values) this.expect(read, value);
    for (const tensor of inner.#captured) this.#captured.add(tensor);
    this.areComplete &&= inner.areComplete;
    this.cost += inner.cost;
    this.needsGraph ||= inner.needsGraph;
    this.drawsFromSeed ||= inner.drawsFromSeed;
  }

  /** Whether running op by op gives the same results. Eager ops draw other numbers from a seed. */
  get isSameEagerly(): boolean {
    return !this.needsGraph && !this.drawsFromSeed;
  }

  get hold(): boolean {
    for (const [read, value] of this.#values) if (!Object.is(read(), value)) return false;
    return true;
  }

  /** Whether a tensor or a variable that the graph uses has been disposed, and so maybe replaced. */
  get hasLostCapture(): boolean {
    for (const tensor of this.#captured) if (tensor.isDisposed) return true;
    return false;
  }

  forgetDisposed(): void {
    for (const tensor of this.#captured) if (tensor.isDisposed) this.#captured.delete(tensor);
  }
}

/** Those of the traced function that ops are being added to, if any. */
export function currentAssumptions(): Assumptions | undefined {
  return current && !executingEagerly() ? current : undefined;
}

/** Objects of the layers above tracing that tell a trace what it assumes, and need no watching. */
export const selfReporting = new WeakSet<object>();
