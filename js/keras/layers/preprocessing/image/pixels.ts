// The values of pixels, and the range that they lie in.

import { describeValue, invalidArgument } from '../../../../base/errors.js';
import { constant } from '../../../../ops/creation.js';
import { add, clipByValue, div, mul, sub } from '../../../../ops/math-arithmetic.js';
import { reduceSum } from '../../../../ops/reductions.js';
import type { Operand } from '../../../../values/operand.js';
import type { Tensor } from '../../../../values/tensor.js';

/** The least and the greatest. */
export type Bounds = readonly [number, number];

/** The least and the greatest value of a pixel. */
export interface ValueRangeConfig {
  /** That of the pixels. By default `[0, 255]`. */
  valueRange: Bounds;
}

export const BYTE_RANGE: Bounds = [0, 255];

export function toBounds(name: string, value: unknown): Bounds {
  if (Array.isArray(value) && value.length === 2 && value.every(Number.isFinite)) {
    return [Math.min(...value), Math.max(...value)];
  }
  throw invalidArgument(`${name} must be two numbers, but is ${describeValue(value)}`);
}

export const rangeOf = ({ valueRange }: ValueRangeConfig) => toBounds('valueRange', valueRange);

export const clipTo = (x: Tensor, [least, greatest]: Bounds) => clipByValue(x, least, greatest);

export function mapRange(x: Tensor, from: Bounds, to: Bounds): Tensor {
  if (from[0] === to[0] && from[1] === to[1]) return x;
  return add(mul(div(sub(x, from[0]), from[1] - from[0]), to[1] - to[0]), to[0]);
}

/** Applies `change`, which takes and gives values in [0, 255], to pixels in `range`. */
export const asBytes = (images: Tensor, range: Bounds, change: (bytes: Tensor) => Tensor) =>
  mapRange(change(mapRange(images, range, BYTE_RANGE)), BYTE_RANGE, range);

/** `from` at 0, and `to` at 1. */
export const blend = (from: Tensor, to: Tensor, share: Operand) =>
  add(from, mul(sub(to, from), share));

/** With one channel. */
export function grayOf(images: Tensor): Tensor {
  if (images.shape?.at(-1) === 1) return images;
  const luma = constant([0.2989, 0.587, 0.114], { dtype: images.dtype });
  return reduceSum(mul(images, luma), { axis: -1, keepDims: true });
}
