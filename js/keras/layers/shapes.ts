// Shapes of which only some sizes are known while the graph is built.

import { reshape, shape } from '../../ops/shape.js';
import type { Tensor } from '../../values/tensor.js';
import { knownRank } from './checks.js';

/** A number, or an `int32` scalar for a size that varies. */
export type Size = number | Tensor;

export const sizeAlong = (x: Tensor, axis: number): Size =>
  x.shape?.at(axis) ?? shape(x).slice(`${axis}`);

export const sizesOf = (x: Tensor): Size[] =>
  indicesTo(knownRank(x.shape)).map((axis) => sizeAlong(x, axis));

/** `sizes` must have room for just the elements of `x`, so one that varies need not be computed. */
export function reshapeTo(x: Tensor, sizes: readonly Size[]): Tensor {
  const known = sizes.map((size) => (typeof size === 'number' ? size : -1));
  const isSettled = known.indexOf(-1) === known.lastIndexOf(-1) && !known.includes(0);
  return reshape(x, isSettled ? known : [...sizes]);
}

/** 0, 1, ... `count - 1`. */
export const indicesTo = (count: number) => Array.from({ length: count }, (_, index) => index);
