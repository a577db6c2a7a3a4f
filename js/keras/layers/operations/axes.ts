// Axes and sizes, as NumPy's functions take them.

import { describeValue, invalidArgument } from '../../../base/errors.js';
import { transpose } from '../../../ops/layout.js';
import { mul } from '../../../ops/math-arithmetic.js';
import { reshape, shape } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';

/** `null` is all of them. */
export type Axes = number | number[] | null;

/** A tensor only if it is not known until the model runs. */
export type Size = number | Tensor;

export const listOf = <T>(value: T | T[]): T[] => (Array.isArray(value) ? value : [value]);

export const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

export function rankOf({ shape }: Pick<Tensor, 'shape'>): number {
  if (shape) return shape.length;
  throw invalidArgument('The rank of its input must be known');
}

/** Counted from the front. */
export function axisIn(rank: number, axis: number): number {
  if (Number.isInteger(axis) && axis >= -rank && axis < rank) return (axis + rank) % rank;
  throw invalidArgument(`A tensor of rank ${rank} has no axis ${describeValue(axis)}`);
}

export const axesOf = (x: Tensor, axes: Axes) =>
  axes === null ? upTo(rankOf(x)) : listOf(axes).map((axis) => axisIn(rankOf(x), axis));

export const otherAxes = (x: Tensor, axes: number[]) =>
  upTo(rankOf(x)).filter((axis) => !axes.includes(axis));

export function sizeOf(x: Tensor, axis: number): Size {
  const index = axisIn(rankOf(x), axis);
  return x.shape![index] ?? shape(x).slice(`${index}`);
}

export const sizesOf = (x: Tensor, axes = upTo(rankOf(x))) => axes.map((axis) => sizeOf(x, axis));

export const productOf = (sizes: Size[]) =>
  sizes.reduce((a, b) => (typeof a === 'number' && typeof b === 'number' ? a * b : mul(a, b)), 1);

export const flat = (x: Tensor) => reshape(x, [-1]);

/** With no axis, NumPy's functions work along the flattened tensor. */
export const along = (x: Tensor, axis: number | null): [Tensor, number] =>
  axis === null ? [flat(x), 0] : [x, axisIn(rankOf(x), axis)];

export const permute = (x: Tensor, perm: number[]) =>
  perm.length === rankOf(x) && perm.every((axis, index) => axis === index)
    ? x
    : transpose(x, { perm });

export function moveAxes(x: Tensor, source: Axes, destination: Axes): Tensor {
  const [from, to] = [axesOf(x, source), axesOf(x, destination)];
  if (from.length !== to.length) {
    throw invalidArgument(`It cannot move the axes [${from}] to [${to}]`);
  }
  const rest = otherAxes(x, from);
  const sourceOf = (axis: number) => from[to.indexOf(axis)] ?? rest.shift();
  return permute(x, upTo(rankOf(x)).map(sourceOf));
}

/** The slice that takes `entry` along one axis. */
export const sliceAlong = (x: Tensor, axis: number, entry: string) =>
  x.slice(':,'.repeat(axisIn(rankOf(x), axis)) + entry);
