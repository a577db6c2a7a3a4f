// Looking at what a plan ran, and at what it gave.

import * as tl from 'tensorloom';
import { expect } from 'vitest';

export function expectClose(actual: tl.Tensor, expected: tl.Tensor, what = ''): void {
  expect(actual.shape, what).toEqual(expected.shape);
  const [got, wanted] = [actual.data() as Float32Array, expected.data() as Float32Array];
  const tolerance = 1e-4 * wanted.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
  const wrong = wanted.findIndex((value, i) => !(Math.abs(got[i] - value) <= tolerance));
  expect(wrong, `${what}: ${got[wrong]} is not ${wanted[wrong]}`).toBe(-1);
}

/** The ops that `run` calls, sorted. */
export async function opsOf(run: () => unknown): Promise<string[]> {
  return (await tl.profile(run)).nodes.map(({ op }) => op).sort();
}
