// Which graph a traced function's arguments need, and what they feed to it.

import { tensor } from '../ops/creation.js';
import { isDType, type DType } from '../base/dtype.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { IndexedSlices } from '../values/indexed-slices.js';
import { toTensor, type Operand } from '../values/operand.js';
import type { PlainValue } from '../base/plain-value.js';
import type { Published } from '../base/published.js';
import { checkShape } from '../base/shape.js';
import { formatShape, Tensor, type Shape } from '../values/tensor.js';
import { isTypedArray } from '../base/typed-arrays.js';
import { isPlainObject, requireFiniteDepth } from './nest.js';

/** The tensors that an argument may be. `null` is any size, and with no shape any will do. */
export interface TensorSpec {
  // A spec that is kept in a variable has the type `string` here.
  dtype: Published<DType | (string & {}), DType>;
  shape?: Readonly<Shape>;
  /** The placeholder's name. */
  name?: string;
}

/** A tensor's spec, or several in arrays and objects. */
export type InputSpec = TensorSpec | readonly InputSpec[] | { readonly [key: string]: InputSpec };

const identities = new WeakMap<object, number>();
const symbols = new Map<symbol, number>();
let numIdentities = 0;

function identityOf(value: object | symbol): number {
  const table = (typeof value === 'symbol' ? symbols : identities) as Map<unknown, number>;
  if (!table.has(value)) table.set(value, numIdentities++);
  return table.get(value)!;
}

/** The function gets a copy of a collection, with its items and nothing else. */
function requireOnlyItems(collection: object, numItemKeys: number): void {
  const field = Object.keys(collection)[numItemKeys];
  if (field === undefined) return;
  throw invalidArgument(
    `A traced function cannot see the field '${field}' of an array or a Map; pass it on its own`,
  );
}

/**
 * One call's arguments.
 * @internal
 */
export class TraceArguments {
  /** In the order of `mapLeaves`. */
  readonly tensors: Tensor[] = [];
  /** What the function gets as it is, and may read state from. */
  readonly objects: object[] = [];
  readonly #temporaries: Tensor[] = [];

  /** Adds the tensors in `value`, and returns text that is the same if one graph serves. */
  add(value: unknown, depth = 0): string {
    if (value instanceof Tensor) {
      this.tensors.push(value);
      const { shape } = value;
      return `${value.dtype}[${shape === null ? '*' : shape.length}:${shape}]`;
    }
    if (typeof value === 'string') return JSON.stringify(value);
    if (typeof value === 'bigint') return `${value}n`;
    if (typeof value === 'function') this.objects.push(value);
    if (typeof value === 'symbol' || typeof value === 'function') return `#${identityOf(value)}`;
    if (typeof value !== 'object' || value === null)
      return Object.is(value, -0) ? '-0' : `${value}`;
    requireFiniteDepth(depth);
    if (Array.isArray(value)) {
      if (value.constructor !== Array) requireOnlyItems(value, value.length);
      let key = '[';
      for (const item of value) key += `${this.add(item, depth + 1)},`;
      return `${key}]`;
    }
    if (isTypedArray(value)) return this.add(this.#temporary(tensor(value as PlainValue)));
    if (value instanceof IndexedSlices) return `slices${this.add(value.parts)}`;
    if (value instanceof Map) {
      requireOnlyItems(value, 0);
      const items = [...value].map(([key, item]) => [this.#addAsItIs(key), item]);
      return `map${this.add(items, depth + 1)}`;
    }
    if (!isPlainObject(value)) return this.#addAsItIs(value);
    // The function can see the keys' order, through `Object.values` for one.
    const names = Object.keys(value);
    let key = `{${JSON.stringify(names)}`;
    for (const name of names.sort()) {
      const item = value[name];
      // A method may have closed over the object itself, and so not read the copy.
      if (typeof item === 'function') this.objects.push(value);
      key += `${this.add(item, depth + 1)},`;
    }
    for (const symbol of Object.getOwnPropertySymbols(value)) {
      key += `${this.add(symbol)}:${this.#addAsItIs(Reflect.get(value, symbol))},`;
    }
    return `${key}}`;
  }

  /** Adds `value` as the tensors that `spec` describes, or throws. */
  addAs(spec: InputSpec, value: unknown, what: string): void {
    if (isTensorSpec(spec)) return this.#addTensor(spec, value, what);
    const keys = Array.isArray(spec) ? [...spec.keys()] : Object.keys(spec).sort();
    const fits = Array.isArray(spec) ? Array.isArray(value) : isPlainObject(value);
    if (!fits || Object.keys(value!).length !== keys.length) {
      const expected = Array.isArray(spec)
        ? `${keys.length} entries`
        : `the keys ${keys.join(', ')}`;
      throw invalidArgument(`${what} must have ${expected}, but is ${describeValue(value)}`);
    }
    for (const key of keys) {
      const item = (each: unknown) => (each as Record<string, InputSpec>)[key];
      this.addAs(item(spec), item(value), `${what}[${key}]`);
    }
  }

  /** Frees the tensors that were made for the call. */
  dispose(): void {
    for (const temporary of this.#temporaries) temporary.dispose();
  }

  #addAsItIs(value: unknown): string {
    if (typeof value !== 'object' || value === null) return this.add(value);
    this.objects.push(value);
    return `#${identityOf(value)}`;
  }

  #temporary(made: Tensor): Tensor {
    this.#temporaries.push(made);
    return made;
  }

  #addTensor(spec: TensorSpec, value: unknown, what: string): void {
    const given =
      value instanceof Tensor
        ? value
        : this.#temporary(toTensor(value as Operand, spec.dtype, what));
    const { shape } = given;
    const fits =
      !spec.shape ||
      !shape ||
      (shape.length === spec.shape.length &&
        spec.shape.every((size, axis) => size === null || (shape[axis] ?? size) === size));
    if (given.dtype !== spec.dtype || !fits) {
      throw invalidArgument(
        `${what} must be ${spec.dtype} of shape ${formatShape(spec.shape ?? null)}, ` +
          `but is ${given.dtype} of shape ${formatShape(shape)}`,
      );
    }
    this.tensors.push(given);
  }
}

function isTensorSpec(spec: InputSpec): spec is TensorSpec {
  return typeof (spec as TensorSpec | undefined)?.dtype === 'string';
}

/**
 * A copy of a signature with each tensor's spec checked and replaced, in the order of `addAs`.
 * @internal
 */
export function mapSpecs(
  spec: InputSpec,
  replace: (spec: TensorSpec) => unknown,
  depth = 0,
): unknown {
  requireFiniteDepth(depth);
  if (Array.isArray(spec)) return spec.map((item) => mapSpecs(item, replace, depth + 1));
  if (isTensorSpec(spec) && isDType(spec.dtype)) {
    const dims = spec.shape && checkShape(spec.shape, 'shape', { allowUnknown: true });
    return replace({ ...spec, shape: dims?.map((size) => (size < 0 ? null : size)) ?? null });
  }
  if (!isPlainObject(spec) || isTensorSpec(spec)) {
    throw invalidArgument(
      `An inputSignature holds specs such as { dtype: 'float32', shape: [null] }, ` +
        `but has ${describeValue(isTensorSpec(spec) ? spec.dtype : spec)}`,
    );
  }
  const specs = spec as Record<string, InputSpec>;
  const keys = Object.keys(specs).sort();
  return Object.fromEntries(keys.map((key) => [key, mapSpecs(specs[key], replace, depth + 1)]));
}
