// A file's weights. Each is read when a node needs it, and is kept only in the layout that it needs.

import { dispose, eagerly, keep } from '../../values/lifetime.js';
import type { Tensor } from '../../values/tensor.js';
import { Allowance } from '../file/allowance.js';
import { readElements } from '../file/elements.js';
import type { FileTensor } from '../file/model-file.js';

export interface Constant {
  /** The same for constants that have the same elements. */
  readonly id: number;
  /** Known for one that stands for a file's tensor. A subgraph's input may declare others. */
  readonly dims: number[] | undefined;
  /** Call it eagerly. */
  make(): Tensor;
}

// Sparse and 4-bit weights grow when they are read, and states are not stored at all.
const MAX_GROWTH = 64;
const FREE_BYTES = 2 ** 24;

export class Constants {
  readonly memory: Allowance;
  readonly #known = new Map<unknown, Constant>();
  readonly #made = new Map<Constant, Tensor>();

  constructor(fileSize: number) {
    this.memory = new Allowance(MAX_GROWTH * fileSize + FREE_BYTES, 'memory');
  }

  stored(tensor: FileTensor): Constant {
    const { data, dtype, isInt4, dims, sparsity } = tensor;
    const key = sparsity.isPresent
      ? tensor
      : `${[data.byteOffset, data.length, dtype, isInt4, dims]}`;
    return this.#constant(key, dims, () => readElements(tensor, this.memory));
  }

  /** `how` must tell `transform` from any other. */
  derived(
    sources: Constant[],
    how: string,
    transform: (...sources: Tensor[]) => Tensor,
    dims?: number[],
  ): Constant {
    const read = (source: Constant) => this.#made.get(source) ?? source.make();
    const key = `${how} of ${sources.map(({ id }) => id)}`;
    return this.#constant(key, dims, () => {
      const made = transform(...sources.map(read));
      this.memory.spend(made.size!);
      return made;
    });
  }

  /** It lasts until `dispose`, even if a loop's body, which has its own `tidy`, asks first. */
  elementsOf(constant: Constant): Tensor {
    let elements = this.#made.get(constant);
    if (!elements) this.#made.set(constant, (elements = keep(eagerly(() => constant.make()))));
    return elements;
  }

  /** The graph's nodes hold what they use. */
  dispose(): void {
    dispose(this.#made);
  }

  #constant(key: unknown, dims: Constant['dims'], make: () => Tensor): Constant {
    if (!this.#known.has(key)) this.#known.set(key, { id: this.#known.size, dims, make });
    return this.#known.get(key)!;
  }
}
