// Examples: a user's data as tensors, checked against the model.

import '../../base/disposable.js';

import type { DType } from '../../base/dtype.js';
import { invalidArgument } from '../../base/errors.js';
import { countElements } from '../../base/shape.js';
import { dtypeOfArray, isTypedArray } from '../../base/typed-arrays.js';
import { gather } from '../../ops/gather.js';
import { expandDims, identity, reshape } from '../../ops/shape.js';
import { dispose, eagerly } from '../../values/lifetime.js';
import { isTensorLike, toTensor, type Operand } from '../../values/operand.js';
import { formatShape, type Tensor } from '../../values/tensor.js';
import { input } from '../engine/input.js';
import type { KerasTensor } from '../engine/keras-tensor.js';
import type { Dims } from '../engine/nested.js';
import { Sequential, type Network } from '../engine/network.js';
import type { Wiring } from '../engine/wiring.js';
import { dropLastAxis } from './alignment.js';
import { isByName, Ports } from './ports.js';

/**
 * Examples along the first axis: a tensor, nested arrays, or a flat typed array. For several inputs or
 * outputs, an array of those, or an object with their names.
 */
export type Data = Operand | readonly (Data | null)[] | { readonly [name: string]: Data };

type Optional = Tensor | undefined;

/** It owns its tensors, which all have `count` rows. */
export class Examples {
  constructor(
    readonly inputs: Tensor[],
    readonly targets: Optional[] = [],
    readonly weights: Optional[] = [],
  ) {}

  get count(): number {
    return this.inputs[0].shape![0]!;
  }

  get tensors(): Tensor[] {
    return [...this.inputs, ...this.targets, ...this.weights].filter((each) => each !== undefined);
  }

  map(change: (tensor: Tensor) => Tensor): Examples {
    const changeAny = (each: Optional) => each && change(each);
    return new Examples(
      this.inputs.map(change),
      this.targets.map(changeAny),
      this.weights.map(changeAny),
    );
  }

  slice(start: number, end = this.count): Examples {
    return eagerly(() => this.map((each) => each.slice(`${start}:${end}`)));
  }

  pick(rows: Int32Array): Examples {
    return eagerly(() => this.map((each) => gather(each, rows)));
  }

  [Symbol.dispose](): void {
    dispose(this.tensors);
  }
}

/** `examples`, or in their place a copy on the CPU. */
export async function onCpu(examples: Examples): Promise<Examples> {
  const { tensors } = examples;
  if (tensors.every(({ device }) => device === 'cpu')) return examples;
  using given = examples;
  const copies = await Promise.all(tensors.map((each) => each.toCpu()));
  return given.map((each) => copies[tensors.indexOf(each)]);
}

function firstElement(value: unknown): unknown {
  let first = value;
  // An array may hold itself.
  for (let depth = 0; Array.isArray(first) && depth < 100; depth++) first = first[0];
  return first;
}

/** Bytes stay bytes until their batch is needed. */
function dtypeFor(value: unknown, wanted: DType): DType {
  const first = firstElement(value);
  if (typeof first === 'boolean') return 'bool';
  if (wanted === 'string' || !isTypedArray(first)) return wanted;
  return first.BYTES_PER_ELEMENT < 4 ? dtypeOfArray(first)! : wanted;
}

/** A new tensor. */
function convert(given: unknown, wanted: DType, what: string): Tensor {
  if (given === undefined || given === null) throw invalidArgument(`${what} is missing`);
  const [only] = Array.isArray(given) && given.length === 1 ? given : [];
  // A list that holds the one input.
  const value = isTensorLike(only) ? only : given;
  const tensor = identity(toTensor(value as Operand, dtypeFor(value, wanted), what));
  if (tensor.rank === 0)
    throw invalidArgument(`${what} must have an axis of examples, but is a scalar`);
  if ((tensor.dtype === 'string') === (wanted === 'string')) return tensor;
  throw invalidArgument(`${what} must be ${wanted}, but is ${tensor.dtype}`);
}

const sizeOf = (dims: Readonly<Dims>) =>
  dims.includes(null) ? NaN : countElements(dims as number[]);

function toInput(given: unknown, { dtype, shape }: KerasTensor, what: string): Tensor {
  const declared = shape!.slice(1);
  let x = convert(given, dtype, what);
  const refuse = (found: string) =>
    invalidArgument(
      `${what} must have the shape ${formatShape([null, ...declared])}, but has ${found}`,
    );
  const found = formatShape(x.shape);
  if (isTypedArray(given) && declared.length > 0) {
    if (given.length % sizeOf(declared) !== 0) throw refuse(`${given.length} elements`);
    return reshape(x, [given.length / sizeOf(declared), ...(declared as number[])]);
  }
  if (x.rank === declared.length + 2 && x.shape!.at(-1) === 1) x = dropLastAxis(x);
  else if (x.rank === declared.length && (declared.at(-1) ?? 0) === 1) x = expandDims(x, -1);
  const dims = x.shape!.slice(1);
  if (dims.length === declared.length && dims.every((size, i) => (declared[i] ?? size) === size))
    return x;
  throw refuse(found);
}

function toTarget(given: unknown, { shape }: KerasTensor, count: number, what: string): Tensor {
  const y = convert(given, 'float32', what);
  if (!isTypedArray(given) || given.length === count || !shape) return y;
  // Flat values for each element of an output, or for each of its rows.
  const dims = [shape.slice(1), shape.slice(1, -1)].find(
    (each) => sizeOf(each) * count === given.length,
  );
  return dims ? reshape(y, [count, ...(dims as number[])]) : y;
}

/** Gives a sequential model that has no input one that fits `x`. */
export function startFor(network: Network, x: unknown): void {
  if (network.knownWiring || !(network instanceof Sequential)) return;
  const like = (value: unknown) => {
    const dtype = typeof firstElement(value) === 'string' ? 'string' : 'float32';
    const made = eagerly(() => toTensor(value as Operand, dtype, 'x'));
    const dims = made.shape!.slice(1);
    const kind = made.dtype === 'string' ? 'string' : 'float32';
    if (made !== value) made.dispose();
    return input({ dtype: kind, shape: dims.length === 0 && kind !== 'string' ? [1] : dims });
  };
  const each = (items: object) => Object.entries(items).map(([key, item]) => [key, like(item)]);
  network.startFromData(isByName(x) ? Object.fromEntries(each(x)) : like(x));
}

const readers = new WeakMap<Wiring, Reader>();

/** Makes examples for one model. */
export class Reader {
  readonly inputs: Ports;
  readonly outputs: Ports;

  static of(wiring: Wiring): Reader {
    return readers.get(wiring) ?? readers.set(wiring, new Reader(wiring)).get(wiring)!;
  }

  private constructor(wiring: Wiring) {
    this.inputs = new Ports('input', wiring.inputs);
    this.outputs = new Ports('output', wiring.outputs);
  }

  /** `needsTarget` has an item for each output, or none. */
  read(
    x: unknown,
    y?: unknown,
    sampleWeight?: unknown,
    needsTarget: readonly boolean[] = [],
  ): Examples {
    return eagerly(() => {
      const { inputs, outputs } = this;
      let count: number | undefined;
      const counted = (what: string, make: (what: string) => Tensor) => {
        const tensor = make(what);
        const [own] = tensor.shape!;
        if (own === (count ??= own!)) return tensor;
        throw invalidArgument(
          `${inputs.describe('x', 0)} has ${count} examples, but ${what} has ${own}`,
        );
      };
      const xs = inputs
        .arrange(x, 'x')
        .map((item, i) =>
          counted(inputs.describe('x', i), (what) => toInput(item, inputs.all[i], what)),
        );
      const ys = needsTarget.includes(true) ? this.#targetsIn(y, needsTarget) : [];
      const targets = ys.map((item, i) =>
        needsTarget[i]
          ? counted(outputs.describe('y', i), (what) =>
              toTarget(item, outputs.all[i], count!, what),
            )
          : undefined,
      );
      const weights = this.#weightsIn(sampleWeight).map((item, i) =>
        item === undefined || item === null
          ? undefined
          : counted(outputs.describe('sampleWeight', i), (what) => convert(item, 'float32', what)),
      );
      return new Examples(xs, targets, weights);
    });
  }

  /** An array may leave out the outputs that have no loss. */
  #targetsIn(y: unknown, needsTarget: readonly boolean[]): unknown[] {
    if (y === undefined || y === null) throw invalidArgument('y is missing');
    const numNeeded = needsTarget.filter(Boolean).length;
    if (numNeeded === needsTarget.length || isByName(y)) return this.outputs.arrange(y, 'y');
    const isList = (length: number) =>
      Array.isArray(y) && y.length === length && typeof y[0] === 'object';
    if (isList(needsTarget.length)) return y as unknown[];
    const items = isList(numNeeded) && numNeeded > 1 ? [...(y as unknown[])] : [y];
    return needsTarget.map((needs) => (needs ? items.shift() : undefined));
  }

  /** One set of weights serves every output. */
  #weightsIn(given: unknown): unknown[] {
    if (given === undefined || given === null) return [];
    const { all } = this.outputs;
    const isList =
      Array.isArray(given) && given.length === all.length && typeof given[0] === 'object';
    return isList || isByName(given)
      ? this.outputs.arrange(given, 'sampleWeight')
      : all.map(() => given);
  }
}
