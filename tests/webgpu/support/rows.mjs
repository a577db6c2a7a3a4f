import * as tl from 'tensorloom';
import { expect } from 'vitest';

import { expectSameValues, valuesOf } from './compare.mjs';

/** A float16 may be its neighbour, since the float32 before it may differ by rounding. */
async function expectSameHalves(actual, expected) {
  expect([actual.dtype, actual.shape]).toEqual([expected.dtype, expected.shape]);
  const [found, wanted] = await Promise.all(
    [await actual.toCpu(), expected].map((x) => valuesOf(tl.cast(x, 'float32'))),
  );
  const isNear = (value, i) => Math.abs(value - wanted[i]) <= 1e-5 + Math.abs(wanted[i]) / 1024;
  expect(found.map((value, i) => (isNear(value, i) ? wanted[i] : value))).toEqual(wanted);
}

/** `fn` gives a tensor or a list of them. */
export async function expectLikeCpu(fn, inputs) {
  const expected = [fn(...inputs)].flat();
  for (const [i, actual] of [fn(...inputs.map((x) => x.to('webgpu')))].flat().entries()) {
    expect(actual.device).toBe('webgpu');
    await (actual.dtype === 'float16' ? expectSameHalves : expectSameValues)(actual, expected[i]);
  }
}

export const batchNorm = (attrs) => (x, scale, offset, mean, variance) =>
  Object.values(tl.rawOps.FusedBatchNormV3({ x, scale, offset, mean, variance, ...attrs }));

export const batchNormGrad = (attrs) => (y_backprop, x, scale, reserve_space_1, reserve_space_2) =>
  Object.values(
    tl.rawOps.FusedBatchNormGradV3({
      y_backprop,
      x,
      scale,
      reserve_space_1,
      reserve_space_2,
      reserve_space_3: 0,
      ...attrs,
    }),
  );
