// Takes the tensors out of nested arrays, plain objects and maps, and puts others in their places.

import { invalidArgument } from '../base/errors.js';
import { IndexedSlices } from '../values/indexed-slices.js';
import { Tensor } from '../values/tensor.js';

// A structure that holds itself must not overflow the stack.
const MAX_DEPTH = 100;

/** Whether `value` is an object literal, of this realm or another. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Throws if a walk through a structure has gone too deep. */
export function requireFiniteDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw invalidArgument(`Values are nested more than ${MAX_DEPTH} deep`);
}

/**
 * A copy of `value` with each leaf replaced. The parts of an `IndexedSlices` are leaves. An object's
 * keys are visited in sorted order, so equal structures give their leaves in the same order.
 */
export function mapLeaves(value: unknown, replace: (leaf: unknown) => unknown, depth = 0): unknown {
  if (value instanceof Tensor) return replace(value);
  requireFiniteDepth(depth);
  const map = (item: unknown) => mapLeaves(item, replace, depth + 1);
  if (Array.isArray(value)) return value.map(map);
  if (value instanceof IndexedSlices) {
    const [values, indices, denseShape] = value.parts.map(replace) as Tensor[];
    return new IndexedSlices(values, indices, denseShape);
  }
  if (value instanceof Map) return new Map([...value].map(([key, item]) => [key, map(item)]));
  if (!isPlainObject(value)) return replace(value);
  const copy = { ...value };
  for (const key of Object.keys(value).sort()) copy[key] = map(value[key]);
  return copy;
}

/** All that `mapLeaves` visits. */
export function leavesOf(value: unknown): unknown[] {
  const leaves: unknown[] = [];
  mapLeaves(value, (leaf) => (leaves.push(leaf), leaf));
  return leaves;
}

/** Whether two lists have the very same items. */
export function areSameItems(a: ArrayLike<unknown>, b: ArrayLike<unknown>): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!Object.is(a[i], b[i])) return false;
  return true;
}

/** The tensors in `value`. */
export function flatten(value: unknown): Tensor[] {
  return leavesOf(value).filter((leaf) => leaf instanceof Tensor);
}

/** `like`, with `tensors` in place of those that `flatten` gives. */
export function pack(like: unknown, tensors: readonly Tensor[]): unknown {
  let next = 0;
  return mapLeaves(like, (leaf) => (leaf instanceof Tensor ? tensors[next++] : leaf));
}

/** The arrangement of `value`'s tensors, as text. */
export function describeStructure(value: unknown, depth = 0): string {
  requireFiniteDepth(depth);
  const describe = (item: unknown) => describeStructure(item, depth + 1);
  if (value instanceof Tensor) return 'tensor';
  if (value instanceof IndexedSlices) return `IndexedSlices of ${value.parts.length} parts`;
  if (Array.isArray(value)) return `[${value.map(describe).join(', ')}]`;
  if (value instanceof Map) return `Map ${describe([...value])}`;
  if (!isPlainObject(value)) return String(value);
  const keys = Object.keys(value).sort();
  return `{ ${keys.map((key) => `${key}: ${describe(value[key])}`).join(', ')} }`;
}
