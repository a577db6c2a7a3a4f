// How compound arguments and results cross to the module: as a run of doubles in one of two shared
// buffers, read in the order written. bindings/wire.h is the other end.

import { dtypeFromEnum, dtypeToEnum, type DType } from '../base/dtype.js';
import { graphAt } from '../values/graph.js';
import { track } from '../values/lifetime.js';
import type { Operation } from '../values/operation.js';
import { fromAttrValue, type PlainAttr } from '../proto/attr-value.js';
import { decodeMessage } from '../proto/codec.js';
import { checkShape } from '../base/shape.js';
import { NO_HANDLE, Tensor, type Shape } from '../values/tensor.js';
import { checked, core } from './module.js';
import type { ReplyAddress } from './native.js';

const WORD_BYTES = 8;
const MAX_INT32 = 2 ** 31 - 1;
const MIN_REQUEST_WORDS = 1 << 10;
// A request buffer that has grown beyond this is not kept for the next request.
const MAX_IDLE_REQUEST_WORDS = 1 << 16;

const wordsFor = (bytes: number) => Math.floor(bytes / WORD_BYTES) + 1;

class Request {
  #start = 0;
  #capacity = 0;
  #length = 0;

  restart(): this {
    this.#length = 0;
    if (this.#capacity > MAX_IDLE_REQUEST_WORDS) this.#resize(MIN_REQUEST_WORDS);
    return this;
  }

  number(value: number): this {
    const at = this.#claim(1);
    core().HEAPF64[at] = value;
    return this;
  }

  dtype(dtype: DType): this {
    return this.number(dtypeToEnum(dtype));
  }

  bytes(bytes: Uint8Array): this {
    this.number(bytes.length);
    const at = this.#claim(wordsFor(bytes.length));
    core().HEAPU8.set(bytes, at * WORD_BYTES);
    return this;
  }

  text(text: string): this {
    return this.bytes(new TextEncoder().encode(text));
  }

  /** Checks the shape, naming it `what` in errors. */
  shape(shape: Readonly<Shape>, what: string): this {
    if (shape === null) return this.number(-1);
    const dims = checkShape(shape, what, { allowUnknown: true });
    this.number(dims.length);
    for (const size of dims) this.number(size);
    return this;
  }

  /** An eager or symbolic tensor, or no value. */
  tensor(tensor: Tensor | null): this {
    if (!tensor?.isSymbolic) return this.number(0).number(tensor ? tensor.handle : NO_HANDLE);
    const { op } = tensor;
    return this.number(op.graph.address).number(op.id).number(tensor.valueIndex);
  }

  tensors(tensors: readonly Tensor[]): this {
    this.number(tensors.length);
    for (const tensor of tensors) this.tensor(tensor);
    return this;
  }

  /** `tensors`, made quick for those that are known not to be symbolic. */
  eagerTensors(tensors: readonly Tensor[]): this {
    let at = this.#claim(1 + 2 * tensors.length);
    const words = core().HEAPF64;
    words[at++] = tensors.length;
    for (let i = 0; i < tensors.length; i++) {
      words[at++] = 0;
      words[at++] = tensors[i].handle;
    }
    return this;
  }

  /** The caller has checked that they belong to the graph in question. */
  operations(operations: readonly Operation[]): this {
    this.number(operations.length);
    for (const operation of operations) this.number(operation.id);
    return this;
  }

  #claim(words: number): number {
    const end = this.#length + words;
    if (end > this.#capacity) this.#resize(Math.max(end, 2 * this.#capacity, MIN_REQUEST_WORDS));
    this.#length = end;
    return this.#start + end - words;
  }

  #resize(words: number): void {
    this.#start = checked(core()._tl_resize_request(words)) >>> 3;
    this.#capacity = words;
  }
}

let onlyRequest: Request | undefined;

/** Starts the arguments of the very next call into the module. */
export function request(): Request {
  return (onlyRequest ??= new Request()).restart();
}

/** A call's results, to be read before the next call that replies. Throws if the call failed. */
export class Reply {
  #next: number;

  constructor(address: ReplyAddress) {
    this.#next = checked(address) >>> 3;
  }

  number(): number {
    return core().HEAPF64[this.#next++];
  }

  /** A number that fits in 32 bits, which engines then store without a box. */
  int(): number {
    return this.number() | 0;
  }

  dtype(): DType {
    return dtypeFromEnum(this.int());
  }

  bytes(): Uint8Array<ArrayBuffer> {
    const length = this.number();
    const start = this.#next * WORD_BYTES;
    this.#next += wordsFor(length);
    return core().HEAPU8.slice(start, start + length);
  }

  text(): string {
    return new TextDecoder().decode(this.bytes());
  }

  /** A count, and then as many items. */
  list<T>(readItem: () => T): T[] {
    const items: T[] = [];
    for (let count = this.number(); count > 0; count--) items.push(readItem());
    return items;
  }

  shape(): Shape {
    const rank = this.int();
    if (rank < 0) return null;
    const dims = new Array<number | null>(rank);
    for (let axis = 0; axis < rank; axis++) {
      const size = this.number();
      // An array of small integers is quicker to make than one of doubles.
      if (size > MAX_INT32) dims[axis] = size;
      else dims[axis] = size < 0 ? null : size | 0;
    }
    return dims;
  }

  /** A symbolic tensor, a new eager one that the innermost `tidy` tracks, or no value. */
  optionalTensor(): Tensor | null {
    const graph = this.number();
    if (graph !== 0) return graphAt(graph).operationAt(this.number()).outputAt(this.number());
    const handle = this.int();
    if (handle === NO_HANDLE) return null;
    return track(new Tensor(handle, this.dtype(), this.shape() as number[]));
  }

  tensor(): Tensor {
    return this.optionalTensor()!;
  }

  tensors(): Tensor[] {
    const count = this.int();
    if (count === 1) return [this.tensor()];
    const tensors = new Array<Tensor>(count);
    for (let i = 0; i < tensors.length; i++) tensors[i] = this.tensor();
    return tensors;
  }

  attr(): PlainAttr | Tensor {
    const isTensor = this.number() !== 0;
    return isTensor ? this.tensor() : fromAttrValue(decodeMessage('AttrValue', this.bytes()));
  }
}
