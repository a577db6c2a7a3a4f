// IndexedSlices: a sparse tensor made of some rows of a dense one.

import '../base/disposable.js';

import { checked, core } from '../wasm/module.js';
import type { NativeIndexedSlices } from '../wasm/native.js';
import { Reply, request } from './wire.js';
import { Convertible } from './convertible.js';
import { noteDensify } from './densify-policy.js';
import { requireUsable } from './dispatch.js';
import type { DType } from '../base/dtype.js';
import { invalidArgument } from '../base/errors.js';
import type { Graph } from './graph.js';
import { graphBeingBuilt, withDefaultGraph } from './mode.js';
import { summarizeOperand, toTensor, type Operand } from './operand.js';
import type { Operation } from './operation.js';
import { chooseDType, tensorDType, type Element } from '../base/plain-value.js';
import type { Published } from '../base/published.js';
import type { TensorShape } from '../base/shape.js';
import type {
  NestedElements,
  SomeData,
  SomeElement,
  SomeElements,
  TensorData,
} from './tensor-decode.js';
import { Tensor, type Device } from './tensor.js';

/** A gradient: dense, sparse, or `null` where the target does not depend on the source. */
export type Gradient = Tensor | IndexedSlices | null;

/** A `Gradient` that TypeScript takes to exist, and lets you use as the kind that you know it is. */
export type SomeGradient = Published<
  IndexedSlices | (Tensor & Pick<IndexedSlices, 'indices' | 'values'>),
  Gradient
>;

const indexDType = (value: Operand) =>
  chooseDType(summarizeOperand(value), 'int32', ['int32', 'int64']);

/** A tensor as it is; a plain value as an eager tensor, or as a constant in `graph`. */
function toPart(value: Operand, dtype: DType, name: string, graph: Graph | undefined): Tensor {
  const tensor = toTensor(value, dtype, `The ${name} of an IndexedSlices`);
  if (tensor === value || !graph) return tensor;
  try {
    return graph.capture(tensor, name);
  } finally {
    tensor.dispose();
  }
}

/**
 * A sparse tensor in which row `indices[i]` is `values[i]`, with repeated indices summed and all
 * other rows zero. The gradient of a gather is one. Whether the parts fit together is checked when
 * it is used.
 *
 * @example
 * const slices = new tl.IndexedSlices([[1, 2], [3, 4]], [2, 2], [3, 2]);
 * tl.convertToTensor(slices).array(); // [[0, 0], [0, 0], [4, 6]]
 */
export class IndexedSlices extends Convertible {
  /** The rows. */
  readonly values: Tensor;
  /** Where each row belongs along the first axis. */
  readonly indices: Tensor;
  /** The shape of the dense tensor, if it was given. */
  readonly denseShape: Tensor | null;

  constructor(values: Operand, indices: Operand, denseShape?: Operand | null) {
    super();
    const symbolic = [values, indices, denseShape].find(
      (part) => part instanceof Tensor && part.isSymbolic,
    );
    const graph = (symbolic as Tensor | undefined)?.graph ?? graphBeingBuilt();
    this.values = toPart(values, tensorDType(summarizeOperand(values)), 'values', graph);
    this.indices = toPart(indices, indexDType(indices), 'indices', graph);
    this.denseShape =
      denseShape == null ? null : toPart(denseShape, indexDType(denseShape), 'dense_shape', graph);
  }

  /** The shape of the dense tensor, as far as it is known. */
  get shape(): TensorShape {
    return this.#withNative((native) => new Reply(native.shape()).shape());
  }

  /** The dtype of `values`. */
  get dtype(): DType {
    return this.values.dtype;
  }

  /** The device of `values`. */
  get device(): Device {
    return this.values.device;
  }

  /** The name of `values`. Throws `AttributeError` if they are eager. */
  get name(): string {
    return this.values.name;
  }

  /** The node that produces `values`. Throws `AttributeError` if they are eager. */
  get op(): Operation {
    return this.values.op;
  }

  /** The graph of `values`. Throws `AttributeError` if they are eager. */
  get graph(): Graph {
    return this.values.graph;
  }

  /** The nodes that take any of the parts as an input. Throws `AttributeError` if they are eager. */
  consumers(): Operation[] {
    const others = this.parts.slice(1).filter((part) => part.isSymbolic);
    return [...new Set([this.values, ...others].flatMap((part) => part.consumers()))];
  }

  /** The dense tensor's `data()`. */
  data<T extends TensorData = SomeData>(): T {
    return this.#inspect((dense) => dense.data<T>());
  }

  /** The dense tensor's `array()`. */
  array<T extends NestedElements = SomeElements>(): T {
    return this.#inspect((dense) => dense.array<T>());
  }

  /** The dense tensor's `item()`. */
  item<T extends Element = SomeElement>(): T {
    return this.#inspect((dense) => dense.item<T>());
  }

  /** Disposes the parts. */
  dispose(): void {
    for (const part of this.parts) part.dispose();
  }

  /** Calls `dispose()`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** As TensorFlow prints it. */
  override toString(): string {
    const denseShape = this.denseShape ? `, dense_shape=${this.denseShape}` : '';
    return `IndexedSlices(indices=${this.indices}, values=${this.values}${denseShape})`;
  }

  /** It is never one number, so arithmetic and comparisons throw. `String(x)` gives `toString()`. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString();
    throw invalidArgument(
      'An IndexedSlices is not a number; use ops, or tl.convertToTensor(x).array() for its elements',
    );
  }

  /** @internal */
  get parts(): Tensor[] {
    return [this.values, this.indices, ...(this.denseShape ? [this.denseShape] : [])];
  }

  /** @internal */
  toTensorFor(user: string): Tensor {
    noteDensify(user, this.shape);
    return this.toDense();
  }

  /** @internal */
  toDense(): Tensor {
    for (const part of this.parts) requireUsable(part, 'An IndexedSlices');
    const graph = graphBeingBuilt();
    return this.#withNative((native) =>
      new Reply(graph ? native.addDense(graph.native) : native.computeDense()).tensor(),
    );
  }

  #inspect<T>(use: (dense: Tensor) => T): T {
    // Reading a symbolic tensor throws the right error.
    if (this.values.isSymbolic) return use(this.values);
    using dense = withDefaultGraph(null, () => this.toDense());
    return use(dense);
  }

  // The core's object is made for each use, since it would keep disposed parts' buffers alive.
  #withNative<T>(use: (native: NativeIndexedSlices) => T): T {
    request().tensor(this.values).tensor(this.indices).tensor(this.denseShape);
    const native = checked(core().IndexedSlices.create());
    try {
      return use(native);
    } finally {
      native.delete();
    }
  }
}
