// The sizes that `device: 'auto'` judges a run by.

import { expect, test } from 'vitest';

import { guessDims, multiplyAdds } from '../../js/webgpu/auto/arithmetic.js';

const dims = (text: string) => text.split('x').map(Number);

test.each([
  ['MatMul', '5x2 3x5', '2x3', 2 * 5 * 3],
  ['MatMul', '0x5 5x3', '0x3', 0],
  ['BatchMatMulV2', '7x2x5 5x3', '7x2x3', 7 * 2 * 5 * 3],
  ['Einsum aecd,abcd->acbe', '2x3x5x7 2x4x5x7', '2x5x4x3', 2 * 5 * 4 * 3 * 7],
  ['Einsum ...ij,ijk->...k', '2x3x5 3x5x7', '2x7', 2 * 7 * 3 * 5],
  ['Conv2D', '1x8x8x6 3x3x2x12', '1x4x4x12', 4 * 4 * 12 * 9 * 2],
  ['DepthwiseConv2dNative', '1x8x8x6 3x3x6x2', '1x4x4x12', 4 * 4 * 12 * 9],
  ['Conv2DBackpropInput', '4 3x3x6x12 1x4x4x12', '1x8x8x6', 4 * 4 * 12 * 9 * 6],
  ['Conv2DBackpropFilter', '1x8x8x6 4 1x4x4x12', '3x3x6x12', 4 * 4 * 12 * 9 * 6],
  ['Mul', '2x3 2x3', '2x3', 0],
])('%s of %s has its multiply-adds counted', (what, inputs, output, count) => {
  const [op, equation = ''] = what.split(' ');
  const step = { op, equation, inputs: [], outputs: [] };
  expect(multiplyAdds(step, inputs.split(' ').map(dims), dims(output))).toBe(count);
});

test("an unknown size keeps its source's batch, or else its number of elements", () => {
  expect(guessDims(null, [4, 6])).toEqual([4, 6]);
  expect(guessDims([null, 100], [4, 6])).toEqual([4, 100]);
  expect(guessDims([null, null, 3], [4, 6])).toEqual([1, 8, 3]);
  expect(guessDims([null, 5])).toEqual([1, 5]);
});
