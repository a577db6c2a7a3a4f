// Convolution and its gradient ops on the GPU, against the CPU.
import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { Dice } from '../api/support/random-graph.js';
import { hasGpu } from './support/adapter.mjs';
import {
  convolutionCases,
  expectSameOnGpu,
  operand,
  randomConvolutions,
} from './support/random-products.mjs';

const dice = new Dice(1);
const DEPTHWISE = 'DepthwiseConv2dNative';
const HALVING = { strides: [2, 2] };

describe.skipIf(!hasGpu)('convolution on the GPU', { timeout: 60_000 }, () => {
  test.each([
    ['of three channels', 'Conv2D', [2, 7, 6, 3], [3, 3, 3, 8], HALVING],
    ['1×1', 'Conv2D', [2, 3, 3, 8], [1, 1, 8, 4], {}],
    [
      'with strides that skip pixels',
      'Conv2D',
      [1, 9, 9, 4],
      [2, 3, 4, 4],
      {
        strides: [3, 2],
        dilations: [1, 2],
        pads: [
          [2, 0],
          [1, 3],
        ],
      },
    ],
    [
      'grouped, with the channels first',
      'Conv2D',
      [2, 5, 4, 4],
      [3, 2, 2, 6],
      { isChannelsFirst: true },
    ],
    ['of volumes', 'Conv3D', [2, 4, 5, 4, 2], [3, 3, 3, 2, 4], { strides: [2, 2, 2] }],
    ['depthwise', DEPTHWISE, [2, 5, 6, 8], [3, 2, 8, 1], { dilations: [2, 2] }],
    ['depthwise, with a multiplier', DEPTHWISE, [1, 5, 6, 3], [3, 3, 3, 2], HALVING],
    ['of an empty batch', 'Conv2D', [0, 4, 4, 2], [3, 3, 2, 2], {}],
  ])('%s, and its gradients', async (_, op, images, filter, settings) => {
    for (const each of convolutionCases(dice, op, images, filter, settings)) {
      await expectSameOnGpu(each);
    }
  });

  test.each([
    ['in tiles', 'Conv2D', [2, 65, 65, 4], [3, 3, 4, 32], {}],
    ['depthwise, in runs', DEPTHWISE, [2, 129, 131, 64], [3, 3, 64, 1], HALVING],
  ])('%s', (_, op, images, filter, settings) =>
    expectSameOnGpu(convolutionCases(dice, op, images, filter, settings)[0]),
  );

  test('an infinity meets the padding as it does on the CPU', async () => {
    for (let i = 0; i < 4; i++) {
      const sizes = [
        [2, 7, 6, 3],
        [3, 3, 3, 8],
      ];
      for (const each of convolutionCases(dice, 'Conv2D', ...sizes, HALVING, {
        special: Infinity,
      })) {
        await expectSameOnGpu(each);
      }
    }
  });

  test('random ones, in float16', async () => {
    for (const each of randomConvolutions(dice, { dtype: 'float16' })) await expectSameOnGpu(each);
  });

  test('Conv, with two batch dimensions', () =>
    expectSameOnGpu({
      what: 'Conv',
      operands: [
        [2, 3, 7, 4],
        [3, 2, 6],
      ].map((shape) => operand(dice, shape)),
      call: (input, filter) =>
        tl.rawOps.Conv({
          input,
          filter,
          strides: [1, 2, 1],
          padding: 'SAME',
          batch_dims: 2,
          groups: 2,
        }),
    }));

  test.each([
    ['_FusedConv2D', 'NCHW', [1, 4, 3, 3], [2, 2, 4, 4]],
    ['_FusedConv2D', 'NHWC', [0, 3, 3, 4], [2, 2, 4, 4]],
    ['_FusedDepthwiseConv2dNative', 'NHWC', [1, 3, 3, 4], [2, 2, 4, 1]],
  ])('%s in %s of %j, with batch normalization', (op, data_format, ...shapes) => {
    const attrs = { strides: [1, 1, 1, 1], padding: 'SAME', data_format };
    const fused_ops = ['FusedBatchNorm', 'Elu'];
    return expectSameOnGpu({
      what: op,
      operands: [...shapes, [4], [4], [4], [4]].map((shape) => operand(dice, shape)),
      call: (input, filter, scale, offset, mean, deviation) => {
        const args = [scale, offset, mean, tl.square(deviation)];
        const lists = op === '_FusedConv2D' ? { args, host_args: [] } : { args };
        return tl.rawOps[op]({ input, filter, ...lists, fused_ops, ...attrs });
      },
      tolerance: 1e-5,
    });
  });

  test('refuses what the CPU refuses', () => {
    const [input, filter] = [tl.ones([1, 4, 4, 3]).to('webgpu'), tl.ones([2, 2, 2, 2])];
    const attrs = { strides: [1, 1, 1, 1], padding: 'SAME' };
    expect(() => tl.rawOps.Conv2D({ input, filter, ...attrs })).toThrow(/not a multiple/);
  });
});
