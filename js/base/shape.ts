// Checks the shapes that users give.

import { describeValue, invalidArgument } from './errors.js';
import type { Published } from './published.js';
import { isTypedArray } from './typed-arrays.js';

/** A shape as far as it is known: `null` is an unknown dimension, or an unknown rank. */
export type Shape = (number | null)[] | null;

/** A `Shape` that TypeScript takes to be known, as that of an eager tensor always is. */
export type TensorShape = Published<
  number[] & Pick<NonNullable<Shape>, 'includes' | 'indexOf'>,
  Shape
>;

/** A rank or a size that TypeScript takes to be known. */
export type Count = Published<number, number | null>;

/** TensorFlow's limit. */
export const MAX_RANK = 254;

/** `shape` as an array of sizes. If unknown sizes are allowed, `null` and -1 both give -1. */
export function checkShape(shape: unknown, what: string, { allowUnknown = false } = {}): number[] {
  if (!Array.isArray(shape) && !isTypedArray(shape)) {
    throw invalidArgument(`${what} must be an array of sizes, but is ${describeValue(shape)}`);
  }
  if (shape.length > MAX_RANK) {
    throw invalidArgument(`${what} has ${shape.length} dimensions; the limit is ${MAX_RANK}`);
  }
  const dims: number[] = [];
  for (const item of shape as Iterable<unknown>) {
    const size = typeof item === 'bigint' ? Number(item) : item === null ? -1 : (item as number);
    if (!Number.isSafeInteger(size) || size < (allowUnknown ? -1 : 0)) {
      throw invalidArgument(
        `${what}: dimension ${dims.length} must be a whole number, at least 0` +
          `${allowUnknown ? ', or null' : ''}, but is ${describeValue(item)}`,
      );
    }
    dims.push(size);
  }
  return dims;
}

/** The number of elements in a tensor of that shape. */
export function countElements(dims: readonly number[]): number {
  let count = 1;
  for (const size of dims) {
    if (size === 0) return 0;
    count *= size;
  }
  return count;
}
