// Axes and sizes, as NumPy's functions take them.

import { describeValue, invalidArgument } from '../../../base/errors.js';
import { transpose } from '../../../ops/layout.js';
import { mul } from '../../../ops/math-arithmetic.js';
import { reshape } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import { knownRank } from '../checks.js';
import { indicesTo, sizeAlong, type Size } from '../shapes.js';

/** `null` is all of them. */
export type Axes = number | number[] | null;

export const listOf = <T>(value: T | T[]): T[] => (Array.isArray(value) ? value : [value]);

export const rankOf = ({ shape }: Tensor) => knownRank(shape);

/** Counted from the front. */
export function axisIn(rank: number, axis: number): number {
  if (Number.isInteger(axis) && axis >= -rank && axis < rank) return (axis + rank) % rank;
  throw invalidArgument(`A tensor of rank ${rank} has no axis ${describeValue(axis)}`);
}

export const axesOf = (x: Tensor, axes: Axes) =>
  axes === null ? indicesTo(rankOf(x)) : listOf(axes).map((axis) => axisIn(rankOf(x), axis));

export const otherAxes = (x: Tensor, axes: number[]) =>
  indicesTo(rankOf(x)).filter((axis) => !axes.includes(axis));

export const sizeOf = (x: Tensor, axis: number) => sizeAlong(x, axisIn(rankOf(x), axis));

export const sizesOf = (x: Tensor, axes = indicesTo(rankOf(x))) =>
  axes.map((axis) => sizeOf(x, axis));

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
  return permute(x, indicesTo(rankOf(x)).map(sourceOf));
}

/** The slice that takes `entry` along one axis. */
export const sliceAlong = (x: Tensor, axis: number, entry: string) =>
  x.slice(':,'.repeat(axisIn(rankOf(x), axis)) + entry);
