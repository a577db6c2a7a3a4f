// Tensor: a value computed eagerly, or an output of a graph's node.

import '../base/disposable.js';

import { checked, core } from '../wasm/module.js';
import { Reply, request } from './wire.js';
import { runOp, type NameOption, type Operand } from './dispatch.js';
import type { DType } from '../base/dtype.js';
import { AttributeError, OpError } from '../base/errors.js';
import { isOnGpu, readFromGpu, requireDevice, type Device } from '../wasm/gpu-link.js';
import type { Graph } from './graph.js';
import { withDefaultGraph } from './mode.js';
import type { Operation } from './operation.js';
import { formatEagerTensor } from './print/eager-tensor.js';
import type { Element } from '../base/plain-value.js';
import type { Count, Shape, TensorShape } from '../base/shape.js';
import { maskAttrs, parseSlice } from '../base/slice-spec.js';
import { cohortFor } from './spill/cohort.js';
import { Slot } from './spill/slot.js';
import { currentCall } from './spill/usage.js';
import { tensorFromBytes } from './tensor-encode.js';
import {
  readArray,
  readBytes,
  readData,
  readItem,
  viewElements,
  type NestedElements,
  type SomeData,
  type SomeElement,
  type SomeElements,
  type TensorData,
} from './tensor-decode.js';
import { jsonElements, onlyElement } from './tensor-primitive.js';
import { isHalf, layoutOf } from '../base/typed-arrays.js';

export type { Device, Shape };

/** The handle of a tensor that is symbolic, disposed, or in a slot. */
export const NO_HANDLE = 0;

/** A shape as TensorFlow's Python API prints it: `(2, None)`, `(3,)` or `<unknown>`. */
export function formatShape(shape: Readonly<Shape>): string {
  if (shape === null) return '<unknown>';
  return `(${shape.map((size) => size ?? 'None').join(', ')}${shape.length === 1 ? ',' : ''})`;
}

/**
 * An immutable array of any rank. An eager tensor holds its elements; a symbolic one stands for an
 * output of a graph's node, and gets its elements when a `Session` runs it.
 *
 * @example
 * using x = tl.tensor([[1, 2], [3, 4]]);
 * x.shape; // [2, 2]
 * x.data(); // Float32Array [1, 2, 3, 4]
 */
export class Tensor {
  #handle: number;
  readonly #dtype: DType;
  readonly #dims: number[] | undefined;
  readonly #op: Operation | undefined;
  readonly #index: number;
  #lastCall = currentCall;
  // It takes the handle over once the tensor is left to the garbage collector.
  #slot: Slot | undefined;
  // eslint-disable-next-line no-unused-private-class-members -- Holding it puts off the finalizer.
  #watched: object | undefined;

  /** @internal */
  constructor(handle: number, dtype: DType, dims?: number[], op?: Operation, index = 0) {
    if (typeof handle !== 'number' || dtype === undefined) {
      throw new TypeError('Make a tensor with tl.tensor(), tl.constant() or Tensor.fromBytes()');
    }
    this.#handle = handle;
    this.#dtype = dtype;
    this.#dims = dims;
    this.#op = op;
    this.#index = index;
  }

  /**
   * A tensor from its little-endian bytes; for `string`, from one `Uint8Array` for each element.
   * Without a shape, it is a vector.
   */
  static fromBytes(
    bytes: Uint8Array | readonly Uint8Array[],
    options: { dtype: DType; shape?: readonly number[] },
  ): Tensor {
    return tensorFromBytes(bytes, options?.dtype, options?.shape);
  }

  /** The type of the elements. */
  get dtype(): DType {
    this.#requireLive();
    return this.#dtype;
  }

  /** The size of each dimension. Only a symbolic tensor's can be `null` or hold `null`. */
  get shape(): TensorShape {
    this.#requireLive();
    if (!this.#op) return this.#dims!.slice();
    return new Reply(this.#op.native.outputShape(this.#index)).shape();
  }

  /** The number of dimensions, or `null` if it is unknown. */
  get rank(): Count {
    return this.shape?.length ?? null;
  }

  /** The number of elements, or `null` if it is unknown. */
  get size(): Count {
    const shape = this.shape;
    if (shape?.includes(0)) return 0;
    if (shape === null || shape.includes(null)) return null;
    return (shape as number[]).reduce((product, size) => product * size, 1);
  }

  /** Where the elements live. For the device that a node asks for, see `op.device`. */
  get device(): Device {
    this.#requireLive();
    const handle = this.#slot?.residentHandle ?? this.#handle;
    return handle !== NO_HANDLE && isOnGpu(handle) ? 'webgpu' : 'cpu';
  }

  /** Whether this is an output of a graph's node, and so has no elements of its own. */
  get isSymbolic(): boolean {
    return this.#op !== undefined;
  }

  /** Whether this tensor, or the graph that it belongs to, has been disposed. */
  get isDisposed(): boolean {
    return this.#op ? this.#op.graph.isDisposed : this.#handle === NO_HANDLE && !this.#slot;
  }

  /** The node that produces this tensor. Throws `AttributeError` for an eager tensor. */
  get op(): Operation {
    return this.#producer('op');
  }

  /** The graph that this tensor belongs to. Throws `AttributeError` for an eager tensor. */
  get graph(): Graph {
    return this.#producer('graph').graph;
  }

  /** Such as `'x:0'`. Throws `AttributeError` for an eager tensor. */
  get name(): string {
    return `${this.#producer('name').name}:${this.#index}`;
  }

  /** Which output of its node this is. Throws `AttributeError` for an eager tensor. */
  get valueIndex(): number {
    this.#producer('valueIndex');
    return this.#index;
  }

  /** The nodes that take this tensor as an input. Throws `AttributeError` for an eager tensor. */
  consumers(): Operation[] {
    const op = this.#producer('consumers');
    return op.graph.readOperations(op.native.consumers(this.#index));
  }

  /** Adds to what is known of a symbolic tensor's shape. Throws if the two disagree. */
  setShape(shape: Readonly<Shape>): void {
    const { native } = this.#producer('setShape');
    request().shape(shape, 'shape');
    checked(native.refineShape(this.#index));
  }

  /**
   * A flat copy of the elements, in the dtype's typed array. `float16` and `bfloat16` give a
   * `Float32Array`, `bool` a `Uint8Array`, complex types the real and imaginary parts in turn, and
   * `string` an array of strings.
   */
  data<T extends TensorData = SomeData>(): T {
    return readData(this) as T;
  }

  /**
   * The elements as nested arrays, or a scalar's one element: numbers, bigints for 64-bit integers,
   * booleans, strings, or `{ re, im }`. In TypeScript, `array<number[][]>()` names the result's type.
   */
  array<T extends NestedElements = SomeElements>(): T {
    return readArray(this) as T;
  }

  /**
   * The element of a tensor that has exactly one, whatever its rank, as `array()` gives it: a bigint
   * for 64-bit integers, such as `argMax`'s. In TypeScript, `item<number>()` names the result's type.
   *
   * @example
   * tl.reduceSum([1, 2]).item(); // 3
   */
  item<T extends Element = SomeElement>(): T {
    return readItem(this) as T;
  }

  /** Like `data()`, from any device. */
  read<T extends TensorData = SomeData>(): Promise<T>;
  async read(): Promise<TensorData> {
    if (this.device === 'cpu') return readData(this);
    const dtype = this.#dtype;
    if (!isHalf(dtype)) {
      const { ArrayType, parts } = layoutOf(dtype);
      const length = this.size! * parts;
      return new ArrayType((await readFromGpu(this)).buffer, 0, length) as TensorData;
    }
    const onCpu = await this.toCpu();
    try {
      return readData(onCpu);
    } finally {
      onCpu.dispose();
    }
  }

  /** The inverse of `Tensor.fromBytes`, from any device. */
  async readBytes(): Promise<Uint8Array | Uint8Array[]> {
    return this.device === 'cpu' ? readBytes(this) : readFromGpu(this);
  }

  /**
   * A new tensor with these elements on `device`. Ops run where their inputs are. To leave the GPU,
   * use `toCpu()`.
   *
   * @example
   * const sum = tl.reduceSum(x.to('webgpu'));
   * await sum.read();
   */
  to(device: Device): Tensor {
    requireDevice(device);
    const { handle } = this;
    if (device === this.device) return withDefaultGraph(null, () => runOp('Identity', [this]));
    if (device === 'webgpu') return new Reply(core()._tl_upload(handle)).tensor();
    throw new OpError('FAILED_PRECONDITION', 'Leaving the GPU takes time: `await tensor.toCpu()`');
  }

  /** A new tensor with these elements on the CPU, from any device. */
  async toCpu(): Promise<Tensor> {
    if (this.device === 'cpu') return this.to('cpu');
    return tensorFromBytes(await readFromGpu(this), this.#dtype, this.#dims);
  }

  /**
   * The part that a NumPy-style slice picks.
   *
   * @example
   * x.slice('1:, ::-1, ..., newaxis');
   */
  slice(slice: string, options?: NameOption): Tensor {
    const spec = parseSlice(slice);
    const inputs = [this, spec.begin, spec.end, spec.strides];
    return runOp('StridedSlice', inputs, maskAttrs(spec), options?.name ?? 'strided_slice');
  }

  /**
   * A tensor like this one, with `value` broadcast into a NumPy-style slice of it.
   *
   * @example
   * x.withSlice(':2, :2', 1);
   */
  withSlice(slice: string, value: Operand, options?: NameOption): Tensor {
    const spec = parseSlice(slice);
    const inputs = [this, spec.begin, spec.end, spec.strides, value];
    return runOp('TensorStridedSliceUpdate', inputs, maskAttrs(spec), options?.name);
  }

  /** Frees the elements now. A symbolic tensor has none, and lasts as long as its graph. */
  dispose(): void {
    if (this.#handle !== NO_HANDLE) core()._tl_release(this.#handle);
    else this.#slot?.release();
    // The handle may now be given to another tensor, so no copy of it may remain.
    this.#handle = NO_HANDLE;
    this.#slot = this.#watched = undefined;
  }

  /** Calls `dispose()`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** As TensorFlow prints it. */
  toString(): string {
    if (this.isDisposed) return 'Tensor(<disposed>)';
    if (!this.#op) return formatEagerTensor(this.#dtype, this.#dims!, viewElements(this));
    const description = `shape=${formatShape(this.shape)}, dtype=${this.#dtype}`;
    const device = this.#op.device && `, device=${this.#op.device}`;
    const known = this.shape === null ? `dtype=${this.#dtype}` : description;
    return `Tensor("${this.name}", ${known}${device})`;
  }

  /**
   * In arithmetic and comparisons, the one element of a real or `bool` tensor; any other tensor
   * throws. `String(x)` and templates give `toString()`.
   */
  [Symbol.toPrimitive](hint: string): number | bigint | boolean | string {
    return hint === 'string' ? this.toString() : onlyElement(this);
  }

  /** Like `array()`, with strings for what JSON cannot hold: `"NaN"`, `"9007199254740993"`. */
  toJSON(): unknown {
    return jsonElements(this.array());
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }

  /**
   * The core's number for an eager tensor, good for the call whose request is being written. Throws
   * for any other tensor. Getting it may grow the core's memory.
   * @internal
   */
  get handle(): number {
    this.#lastCall = currentCall;
    if (this.#handle !== NO_HANDLE) return this.#handle;
    if (this.#slot) return this.#slot.use();
    this.#requireLive();
    throw new OpError(
      'FAILED_PRECONDITION',
      `The symbolic tensor '${this.name}' has no value; compute it with Session.run()`,
    );
  }

  /**
   * If the tensor has been spilled, its buffer from its first element on.
   * @internal
   */
  get spilledElements(): Uint8Array<ArrayBuffer> | undefined {
    return this.#slot?.spilledElements;
  }

  /**
   * From now on it may be spilled, and is freed if it is collected without being disposed.
   * @internal
   */
  moveToSlot(): void {
    if (this.#handle === NO_HANDLE) return;
    const dtype = this.#dtype;
    const canSpill = dtype !== 'resource' && dtype !== 'variant' && !isOnGpu(this.#handle);
    const { cohort, watched } = cohortFor(this, canSpill);
    this.#watched = watched;
    this.#slot = new Slot(this.#handle, dtype, this.#dims!, this.#lastCall, cohort);
    this.#handle = NO_HANDLE;
  }

  #requireLive(): void {
    if (this.#handle !== NO_HANDLE || this.#slot) return;
    if (!this.#op) throw new OpError('FAILED_PRECONDITION', 'This tensor has been disposed');
    this.#op.graph.requireLive();
  }

  #producer(property: string): Operation {
    this.#requireLive();
    if (this.#op) return this.#op;
    throw new AttributeError(`Tensor.${property} is meaningless when eager execution is enabled.`);
  }
}
