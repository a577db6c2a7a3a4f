import * as tl from 'tensorloom';
import { expect } from 'vitest';

export const onGpu = (data, options) => tl.tidy(() => tl.tensor(data, options).to('webgpu'));

export const valuesOf = async (tensor) => [...(await tensor.read())];

/** Floats may differ by rounding: a hundred-thousandth, relative above 1. */
export async function expectSameValues(actual, expected) {
  expect([actual.dtype, actual.shape]).toEqual([expected.dtype, expected.shape]);
  const wanted = await valuesOf(expected);
  const isNear = (value, i) =>
    typeof value === 'number' &&
    Math.abs(value - wanted[i]) <= 1e-5 * Math.max(1, Math.abs(wanted[i]));
  expect(
    (await valuesOf(actual)).map((value, i) => (isNear(value, i) ? wanted[i] : value)),
  ).toEqual(wanted);
}
