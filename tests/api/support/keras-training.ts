// Compares the numbers of training with Keras's.

import { expect } from 'vitest';

import { expectNear } from './training.js';

/** Python's keyword arguments as options. */
export const inCamelCase = (settings: object) =>
  Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [
      key.replace(/_(.)/g, (_, next) => next.toUpperCase()),
      value,
    ]),
  );

const flat = (numbers: unknown) => [numbers].flat(4) as number[];

/** For numbers, or nested arrays of them. */
export function expectNumbers(actual: unknown, expected: unknown, tolerance = 1e-5): void {
  expectNear({ data: () => Float64Array.from(flat(actual)) }, flat(expected), tolerance);
}

export function expectHistory(
  actual: Record<string, number[]>,
  expected: typeof actual,
  tolerance = 1e-4,
): void {
  expect(Object.keys(actual).sort()).toEqual(Object.keys(expected).sort());
  for (const key in expected) expectNumbers(actual[key], expected[key], tolerance);
}
