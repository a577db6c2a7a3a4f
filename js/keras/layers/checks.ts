// What layers ask of their settings, and of the shapes that they are built for.

import { describeValue, invalidArgument } from '../../base/errors.js';
import type { Dims } from '../engine/nested.js';

/** The rank counts the batch. */
export function requireRank(shape: Readonly<Dims> | null, least: number, most = least): void {
  if (shape && shape.length >= least && shape.length <= most) return;
  const wanted = most === least ? least : `at least ${least}`;
  throw invalidArgument(`It needs an input of rank ${wanted}, with the batch first`);
}

/** A size on which the shape of a weight depends. */
export function knownSize(shape: Readonly<Dims> | null, axis: number): number {
  const size = shape?.at(axis);
  if (typeof size === 'number') return size;
  throw invalidArgument(`The size of its input's axis ${axis} must be known`);
}

export function knownRank(shape: Readonly<Dims> | null): number {
  if (shape) return shape.length;
  throw invalidArgument('The rank of its input must be known');
}

const isAtLeast = (value: unknown, least: number) =>
  Number.isInteger(value) && Number(value) >= least;

/** Each setting must be a whole number above 0. */
export function requireCounts(settings: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(settings)) {
    if (isAtLeast(value, 1)) continue;
    throw invalidArgument(`${name} must be a positive integer, but is ${describeValue(value)}`);
  }
}

export function requireAtLeast(least: number, settings: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(settings)) {
    if (isAtLeast(value, least)) continue;
    throw invalidArgument(
      `${name} must be an integer of at least ${least}, but is ${describeValue(value)}`,
    );
  }
}

/** One size for every axis, or one for each. */
export type Sizes = number | readonly number[];

/** A size for each of `count` axes. */
export function sizesFor(name: string, given: unknown, count: number, least = 1): number[] {
  const sizes = Array.isArray(given) ? [...given] : Array<unknown>(count).fill(given);
  if (sizes.length === count && sizes.every((size) => isAtLeast(size, least))) return sizes;
  throw invalidArgument(
    `${name} must be an integer of at least ${least}, or an array of ${count}, ` +
      `but is ${Array.isArray(given) ? JSON.stringify(given) : describeValue(given)}`,
  );
}

/** Returns the choice, in lower case. */
export function choiceOf<T extends string>(name: string, given: T, choices: readonly T[]): T {
  const choice = (typeof given === 'string' ? given.toLowerCase() : given) as T;
  if (choices.includes(choice)) return choice;
  const listed = choices.map((each) => `'${each}'`).join(', ');
  throw invalidArgument(`${name} must be one of ${listed}, but is ${describeValue(given)}`);
}

/** The axes that a setting names, counted from the front. */
export function axesIn(shape: Readonly<Dims> | null, given: number | readonly number[]): number[] {
  const rank = knownRank(shape);
  const axes = [given].flat().map((axis) => {
    if (isAtLeast(axis, -rank) && axis < rank) return axis < 0 ? axis + rank : axis;
    throw invalidArgument(`An input of rank ${rank} has no axis ${describeValue(axis)}`);
  });
  if (axes.length > 0 && new Set(axes).size === axes.length) return axes;
  throw invalidArgument(`axis must name one axis or more, each once, but is [${[given].flat()}]`);
}
