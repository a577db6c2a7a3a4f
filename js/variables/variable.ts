// Variable: a tensor that can change.

import '../base/disposable.js';

import { core } from '../wasm/module.js';
import { Reply, request } from '../values/wire.js';
import { tensor, type TensorOptions } from '../ops/creation.js';
import { dispatch, requireName, runOp, type NameOption, type OpAttrs } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { invalidArgument, OpError } from '../base/errors.js';
import type { Graph } from '../values/graph.js';
import { IndexedSlices } from '../values/indexed-slices.js';
import { keep, tidy } from '../values/lifetime.js';
import { graphBeingBuilt, isTracing, refuseTracing, withDefaultGraph } from '../values/mode.js';
import { signatureOf } from '../registry/op-signature.js';
import { summarizeOperand, toTensor, type Operand } from '../values/operand.js';
import type { Operation } from '../values/operation.js';
import { checkOptions } from '../base/options.js';
import type { Element, PlainValue } from '../base/plain-value.js';
import type { Count, TensorShape } from '../base/shape.js';
import { maskAttrs, parseSlice } from '../base/slice-spec.js';
import type {
  NestedElements,
  SomeData,
  SomeElement,
  SomeElements,
  TensorData,
} from '../values/tensor-decode.js';
import { formatShape, Tensor, type Device } from '../values/tensor.js';
import { currentAssumptions } from '../values/assumptions.js';
import { Convertible } from '../values/convertible.js';

/** Options for `variable`. `dtype` and `shape` apply to a plain initial value, as in `tensor`. */
export interface VariableOptions extends TensorOptions, NameOption {
  /** Whether tapes watch it of their own accord, as they do by default. */
  trainable?: boolean;
}

/** In a graph, the node to run. An eager update has already happened, and gives nothing. */
type Update = Operation | undefined;

/**
 * Each is told of every variable that an op is about to use.
 * @internal
 */
export const variableObservers = new Set<(variable: Variable) => void>();

/**
 * A tensor that can change, and that every op accepts. A tensor read from it earlier never changes.
 * Its value is the same eagerly, under `trace` and in every session whose graph uses it. `tidy` does
 * not free it.
 *
 * @example
 * const table = tl.variable([[1, 2], [3, 4]]);
 * table.assignSlice('0', [5, 6]);
 * tl.gather(table, [0]).array(); // [[5, 6]]
 */
export class Variable extends Convertible {
  readonly name: string;
  readonly dtype: DType;
  #trainable: boolean;
  readonly #readTrainable = () => this.#trainable;
  readonly #handle: Tensor;
  readonly #ownsValue: boolean;

  /** @internal */
  constructor(handle: Tensor, name: string, trainable: boolean, ownsValue: boolean) {
    super();
    if (!(handle instanceof Tensor) || ownsValue === undefined) {
      throw new TypeError('Make a variable with tl.variable()');
    }
    this.dtype = new Reply(core()._tl_describe_variable(handle.handle)).dtype();
    this.name = name;
    this.#trainable = trainable;
    this.#handle = keep(handle);
    this.#ownsValue = ownsValue;
  }

  /**
   * Takes over an eager handle to a variable that exists already, such as one fetched from a session.
   * @internal
   */
  static fromHandle(handle: Tensor, options: { name: string; trainable?: boolean }): Variable {
    return new Variable(handle, options.name, options.trainable ?? true, false);
  }

  /** Whether tapes watch it of their own accord. A traced function follows a change. */
  get trainable(): boolean {
    currentAssumptions()?.expect(this.#readTrainable, this.#trainable);
    return this.#trainable;
  }

  /** `false` freezes it: tapes then watch it only when told to. */
  set trainable(trainable: boolean) {
    currentAssumptions()?.expect(this.#readTrainable, this.#trainable);
    this.#trainable = trainable;
  }

  /** The size of each dimension. */
  get shape(): TensorShape {
    const reply = new Reply(core()._tl_describe_variable(this.resourceIn(undefined).handle));
    reply.dtype();
    return reply.shape();
  }

  /** The number of dimensions. */
  get rank(): Count {
    return this.shape?.length ?? null;
  }

  /** The number of elements. */
  get size(): Count {
    const { shape } = this;
    if (shape === null || shape.includes(null)) return null;
    return (shape as number[]).reduce((product, size) => product * size, 1);
  }

  /** Where the elements live. */
  get device(): Device {
    return this.resourceIn(undefined).device;
  }

  /** The value now, without copying it. The next update copies it if this tensor is still alive. */
  read(options?: NameOption): Tensor {
    return runOp('ReadVariableOp', [this.resource()], { dtype: this.dtype }, options?.name);
  }

  /** A flat copy of the elements, as `Tensor.data` gives. It is refused while tracing. */
  data<T extends TensorData = SomeData>(): T {
    return this.#inspect((value) => value.data<T>());
  }

  /** The elements as nested arrays. It is refused while tracing. */
  array<T extends NestedElements = SomeElements>(): T {
    return this.#inspect((value) => value.array<T>());
  }

  /** The one element, as `Tensor.item` gives it. It is refused while tracing. */
  item<T extends Element = SomeElement>(): T {
    return this.#inspect((value) => value.item<T>());
  }

  /** The part of the value that a NumPy-style slice picks. */
  slice(slice: string, options?: NameOption): Tensor {
    return tidy(() => this.read().slice(slice, options));
  }

  /** Replaces the value with one of the same shape. */
  assign(value: Operand, options?: NameOption): Update {
    return this.#update('AssignVariableOp', [value], options, { validate_shape: true });
  }

  /** Adds a value of the same shape, in place. An `IndexedSlices` touches only its rows. */
  assignAdd(delta: Operand, options?: NameOption): Update {
    if (delta instanceof IndexedSlices) return this.scatterAdd(delta, options);
    return this.#update('AssignAddVariableOp', [delta], options);
  }

  /** Subtracts a value of the same shape, in place. An `IndexedSlices` touches only its rows. */
  assignSub(delta: Operand, options?: NameOption): Update {
    if (delta instanceof IndexedSlices) return this.scatterSub(delta, options);
    return this.#update('AssignSubVariableOp', [delta], options);
  }

  /** Broadcasts `value` into a NumPy-style slice, in place. */
  assignSlice(slice: string, value: Operand, options?: NameOption): Update {
    const spec = parseSlice(slice);
    const inputs = [spec.begin, spec.end, spec.strides, value];
    return this.#update('ResourceStridedSliceAssign', inputs, options, maskAttrs(spec));
  }

  /** Replaces the rows that `rows` names, in place. If an index is bad, nothing changes. */
  scatterUpdate(rows: IndexedSlices, options?: NameOption): Update {
    return this.#scatter('Update', rows, options);
  }

  /** Adds to the rows that `rows` names. */
  scatterAdd(rows: IndexedSlices, options?: NameOption): Update {
    return this.#scatter('Add', rows, options);
  }

  /** Subtracts from the rows that `rows` names. */
  scatterSub(rows: IndexedSlices, options?: NameOption): Update {
    return this.#scatter('Sub', rows, options);
  }

  /** Multiplies the rows that `rows` names. */
  scatterMul(rows: IndexedSlices, options?: NameOption): Update {
    return this.#scatter('Mul', rows, options);
  }

  /** Divides the rows that `rows` names. */
  scatterDiv(rows: IndexedSlices, options?: NameOption): Update {
    return this.#scatter('Div', rows, options);
  }

  /** Keeps the lesser of each pair of elements, in the rows that `rows` names. */
  scatterMin(rows: IndexedSlices, options?: NameOption): Update {
    return this.#scatter('Min', rows, options);
  }

  /** Keeps the greater of each pair of elements, in the rows that `rows` names. */
  scatterMax(rows: IndexedSlices, options?: NameOption): Update {
    return this.#scatter('Max', rows, options);
  }

  /** Replaces the slices whose coordinates lie along the last dimension of `indices`. */
  scatterNdUpdate(indices: Operand, updates: Operand, options?: NameOption): Update {
    return this.#update('ResourceScatterNdUpdate', [indices, updates], options);
  }

  /** Adds to the slices whose coordinates lie along the last dimension of `indices`. */
  scatterNdAdd(indices: Operand, updates: Operand, options?: NameOption): Update {
    return this.#update('ResourceScatterNdAdd', [indices, updates], options);
  }

  /** Subtracts from the slices whose coordinates lie along the last dimension of `indices`. */
  scatterNdSub(indices: Operand, updates: Operand, options?: NameOption): Update {
    return this.#update('ResourceScatterNdSub', [indices, updates], options);
  }

  /** Whether `dispose()` has been called. */
  get isDisposed(): boolean {
    return this.#handle.isDisposed;
  }

  /** Frees the value. A loaded model's variable keeps it until the model is disposed. */
  dispose(): void {
    if (this.isDisposed) return;
    // Graphs that captured the variable would otherwise keep its value alive.
    if (this.#ownsValue) withDefaultGraph(null, () => runOp('DestroyResourceOp', [this.#handle]));
    this.#handle.dispose();
  }

  /** Calls `dispose()`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** Its name, shape and dtype. */
  override toString(): string {
    if (this.isDisposed) return `<Variable '${this.name}' disposed>`;
    return `<Variable '${this.name}' shape=${formatShape(this.shape)} dtype=${this.dtype}>`;
  }

  /** As for a tensor: `v > 2` and `v + 1` use the one element, and throw if there are others. */
  [Symbol.toPrimitive](hint: string): string | number | bigint | boolean {
    if (hint === 'string') return this.toString();
    return this.#inspect((value) => value[Symbol.toPrimitive](hint));
  }

  /** The elements, as `Tensor.toJSON` gives them. */
  toJSON(): unknown {
    return this.#inspect((value) => value.toJSON());
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }

  /** @internal */
  toTensorFor(): Tensor {
    return this.read();
  }

  /**
   * The handle to give an op in the current mode. The variable owns it.
   * @internal
   */
  override resource(): Tensor {
    const handle = this.resourceIn(graphBeingBuilt());
    for (const observe of variableObservers) observe(this);
    return handle;
  }

  /**
   * The handle in `graph`, or the eager one, without tapes taking it for a use.
   * @internal
   */
  resourceIn(graph: Graph | undefined): Tensor {
    if (!this.isDisposed) return graph ? graph.capture(this.#handle, this.name) : this.#handle;
    throw new OpError('FAILED_PRECONDITION', `The variable '${this.name}' has been disposed`);
  }

  #inspect<T>(use: (value: Tensor) => T): T {
    if (isTracing()) {
      refuseTracing(
        `Reading the variable '${this.name}' into JavaScript`,
        'Pass the variable to ops and branch with tl.cond(), or read it outside the function',
      );
    }
    const handle = this.resourceIn(undefined);
    const read = () => runOp('ReadVariableOp', [handle], { dtype: this.dtype });
    using value = withDefaultGraph(null, read);
    return use(value);
  }

  /** The last of `inputs` has the variable's dtype. */
  #update(type: string, inputs: Operand[], options?: NameOption, attrs?: OpAttrs): Update {
    const given = inputs.pop()!;
    const value = toTensor(given, this.dtype, `The value for variable '${this.name}'`);
    try {
      if (value.dtype !== this.dtype) {
        throw invalidArgument(
          `Variable '${this.name}' is ${this.dtype}, but is given a value of ${value.dtype}`,
        );
      }
      const all = [this.resource(), ...inputs, value];
      const result = dispatch(signatureOf(type), all, attrs, options?.name);
      return Array.isArray(result) ? undefined : result;
    } finally {
      if (value !== given) value.dispose();
    }
  }

  #scatter(mode: string, rows: IndexedSlices, options: NameOption | undefined): Update {
    if (!(rows instanceof IndexedSlices)) {
      throw invalidArgument(`scatter${mode}() takes a new tl.IndexedSlices(values, indices)`);
    }
    return this.#update(`ResourceScatter${mode}`, [rows.indices, rows.values], options);
  }
}

/** Computes a graph's tensor now, from only the nodes that it is made of. */
function evaluate(symbolic: Tensor): Tensor {
  const { native } = symbolic.graph;
  request().tensors([]).tensors([symbolic]).operations([]).tensors([]);
  try {
    return new Reply(core().evaluate(native)).tensors()[0];
  } catch (cause) {
    const { code, message } = cause as OpError;
    throw new OpError(code, `A variable's initial value is computed at once: ${message}`, {
      cause,
    });
  }
}

/** The initial value as an eager tensor. Call it eagerly, inside a `tidy`. */
function initialTensor(initial: Operand, { dtype, shape }: TensorOptions): Tensor {
  if (!summarizeOperand(initial).tensorDType)
    return tensor(initial as PlainValue, { dtype, shape });
  const isSymbolic = initial instanceof Tensor && initial.isSymbolic;
  const value = isSymbolic ? evaluate(initial) : toTensor(initial, undefined, 'The initial value');
  if ((dtype && dtype !== value.dtype) || (shape && String(shape) !== String(value.shape))) {
    throw invalidArgument(
      `The initial value is ${value.dtype} of shape ${formatShape(value.shape)}, ` +
        `which does not fit the variable's dtype and shape options`,
    );
  }
  return value;
}

let numMade = 0;

/**
 * How many times `variable` has succeeded.
 * @internal
 */
export const numVariablesMade = (): number => numMade;

/**
 * A new variable, which has its value at once, even while a graph is being built. Plain values get
 * the dtype that `tensor` gives them. A function for the initial value is called eagerly.
 *
 * @example
 * const bias = tl.variable(tl.zeros([10]), { name: 'bias' });
 */
export function variable(
  initial: Operand | (() => Operand),
  options: VariableOptions = {},
): Variable {
  const made = slotVariable(initial, options);
  numMade++;
  return made;
}

/**
 * Like `variable`, for one that its owner makes only once, so that a trace need not make sure of that.
 * @internal
 */
export function slotVariable(
  initial: Operand | (() => Operand),
  options: VariableOptions,
): Variable {
  checkOptions('variable()', options, 'dtype', 'shape', 'trainable');
  const { name = 'Variable', trainable = true } = options;
  requireName(name);
  const create = () => {
    const value = initialTensor(typeof initial === 'function' ? initial() : initial, options);
    const attrs = { dtype: value.dtype, shape: value.shape, debug_name: name };
    const handle = runOp('VarHandleOp', [], attrs);
    runOp('AssignVariableOp', [handle, value]);
    return new Variable(handle, name, trainable, true);
  };
  return withDefaultGraph(null, () => tidy(create));
}
