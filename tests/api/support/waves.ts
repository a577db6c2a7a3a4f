// Irregular test values from a formula, which scripts/tensorflow/make_network_fixtures.py repeats.

import * as tl from 'tensorloom';
import { expect } from 'vitest';

export const waveValues = (size: number, seed: number) =>
  Float32Array.from({ length: size }, (_, i) => Math.sin(i * i * 0.37 + i * 1.3 + seed + 0.5));

/** A float32 tensor of values within 1 of `shift`. */
export function wave(shape: readonly (number | null)[] | null, seed = 0, shift = 0): tl.Tensor {
  const sizes = shape as number[];
  const values = waveValues(
    sizes.reduce((a, b) => a * b, 1),
    seed,
  );
  return tl.tensor(
    values.map((value) => value + shift),
    { shape: sizes },
  );
}

export const numbersOf = (tensor: tl.Tensor) =>
  Array.from(tensor.data() as ArrayLike<unknown>, Number);

/** Compares with a tolerance that is relative for values beyond 1. */
export function expectNumbers(actual: number[], expected: number[], what?: string): void {
  const isClose = (value: number, i: number) =>
    Math.abs(value - expected[i]) <= 2e-5 * Math.max(1, Math.abs(expected[i]));
  const snapped = actual.map((value, i) => (isClose(value, i) ? expected[i] : value));
  expect(snapped, what).toEqual(expected);
}

/** Two tensors have one shape, and close values. */
export function expectClose(actual: tl.Tensor, expected: tl.Tensor, what?: string): void {
  expect(actual.shape, what).toEqual(expected.shape);
  expectNumbers(numbersOf(actual), numbersOf(expected), what);
}
