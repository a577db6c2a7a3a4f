// Ops that compare or combine neighbours along the last axis.
import { describe, test } from 'vitest';

import { hasGpu } from './support/adapter.mjs';
import { expectSameOnGpu, runOn } from './support/random-cases.mjs';

describe.skipIf(!hasGpu)('the GPU gives what the CPU gives', () => {
  test('for TopKV2, with ties and NaN', async () => {
    await expectSameOnGpu(9, (dice, round) => {
      const length = dice.between(1, [20, 600, 1500][Math.floor(round / 3) % 3]);
      const shape = [dice.between(1, 3), length];
      const input = [dice.awkward(shape), dice.operand(shape), dice.counts(shape, 'int32')][
        round % 3
      ];
      const k = dice.pick([1, Math.min(length, 5), dice.between(0, length), length]);
      return ['TopKV2', { input, k, index_type: dice.pick(['int16', 'int32', 'int64']) }];
    });
  });

  test('for LRN and its gradient', async () => {
    await expectSameOnGpu(6, (dice, round) => {
      const shape = [2, 1, 3, dice.between(1, 12)];
      const input = dice.operand(shape);
      const attrs = {
        depth_radius: dice.pick([0, 2, 5, 2 ** 31 - 1]),
        bias: dice.pick([1, 2]),
        alpha: dice.pick([1, 1e-2]),
        beta: dice.pick([0.5, 0.75, 1.3]),
      };
      if (round % 2) return ['LRN', { input, ...attrs }];
      const output_image = dice.given(runOn('cpu', 'LRN', { input, ...attrs })[0]);
      const input_grads = dice.operand(shape);
      return ['LRNGrad', { input_grads, input_image: input, output_image, ...attrs }];
    });
  });
});
