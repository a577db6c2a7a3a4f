// A variable's next value, kept outside the core's memory, which may have no room for it beside the
// present one.

import type { DType } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import { countElements } from '../base/shape.js';
import { tensor } from '../ops/creation.js';
import { readBytes } from '../values/tensor-decode.js';
import type { Tensor } from '../values/tensor.js';
import { core } from '../wasm/module.js';
import { Reply, request } from '../values/wire.js';

/** Of a fixed-width dtype. */
export abstract class StagedElements {
  readonly dtype: DType;
  protected readonly shape: number[];

  constructor(dtype: DType, shape: number[]) {
    this.dtype = dtype;
    this.shape = shape;
  }

  /** Copies them to an address in the core. This cannot fail. */
  abstract writeTo(address: number): void;

  toTensor(): Tensor {
    request().dtype(this.dtype).shape(this.shape, 'shape');
    const reply = new Reply(core()._tl_allocate());
    this.writeTo(reply.number());
    return reply.tensor();
  }
}

/** Those of a file. They stay in pieces, since an engine may refuse one array of several gigabytes. */
export class StoredElements extends StagedElements {
  readonly #pieces: Uint8Array[] = [];

  append(bytes: Uint8Array): void {
    try {
      this.#pieces.push(new Uint8Array(bytes));
    } catch (cause) {
      const message = 'Out of memory: cannot hold the checkpoint until all of it has been checked';
      throw new OpError('RESOURCE_EXHAUSTED', message, { cause });
    }
  }

  writeTo(address: number): void {
    const { HEAPU8 } = core();
    for (const piece of this.#pieces) {
      HEAPU8.set(piece, address);
      address += piece.length;
    }
  }
}

/** All the same number. */
export class FilledElements extends StagedElements {
  readonly #element: Uint8Array;

  /** Call it eagerly. */
  constructor(dtype: DType, shape: number[], value: number) {
    super(dtype, shape);
    using scalar = tensor(value, { dtype });
    this.#element = readBytes(scalar) as Uint8Array;
  }

  writeTo(address: number): void {
    const { HEAPU8 } = core();
    const size = countElements(this.shape) * this.#element.length;
    if (size > 0) HEAPU8.set(this.#element, address);
    for (let done = this.#element.length; done < size; done *= 2) {
      HEAPU8.copyWithin(address + done, address, address + Math.min(done, size - done));
    }
  }
}
