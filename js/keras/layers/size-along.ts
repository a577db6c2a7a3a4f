// Sizes that are numbers if they are known while a graph is built, and otherwise tensors.

import { stack } from '../../ops/join-split.js';
import { shape } from '../../ops/shape.js';
import type { Tensor } from '../../values/tensor.js';

export type Size = number | Tensor;

export const sizeAlong = (x: Tensor, axis: number): Size =>
  x.shape?.at(axis) ?? shape(x).slice(`${axis}`);

/** As an op takes a shape. */
export const shapeFrom = (sizes: Size[]): number[] | Tensor =>
  sizes.every((size) => typeof size === 'number') ? sizes : stack(sizes);
