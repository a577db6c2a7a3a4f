import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { hasGpu } from './support/adapter.mjs';
import { onGpu } from './support/compare.mjs';
import { expectSameOnGpu, runOn } from './support/random-cases.mjs';

/** An input's shape, and the attributes of a window over it. */
function randomWindow(dice, rank, { paddings = ['SAME', 'VALID'], hasFormat = true } = {}) {
  const isFirst = hasFormat && dice.below(3) === 0;
  const arrange = (batch, pixels, channels) =>
    isFirst ? [batch, channels, ...pixels] : [batch, ...pixels, channels];
  const taps = dice.list(rank, () => dice.pick([1, 2, 2, 3, 3, 4, 5]));
  const padding = dice.pick(paddings);
  const sizes = taps.map((size) => dice.between(padding === 'SAME' ? 1 : size, 7));
  const window = {
    ksize: arrange(1, taps, 1),
    strides: arrange(
      1,
      dice.list(rank, () => dice.between(1, 3)),
      1,
    ),
    padding,
  };
  const pixels = rank === 2 ? 'HW' : 'DHW';
  if (hasFormat) window.data_format = isFirst ? `NC${pixels}` : `N${pixels}C`;
  if (padding === 'EXPLICIT') {
    const pads = taps.map((size) => [dice.below(size), dice.below(size)]);
    window.explicit_paddings = arrange([0, 0], pads, [0, 0]).flat();
  }
  return [arrange(dice.below(16) ? dice.between(1, 3) : 0, sizes, dice.pick([1, 3, 4, 8])), window];
}

const ANY_PADDING = { paddings: ['SAME', 'VALID', 'EXPLICIT'] };

describe.skipIf(!hasGpu)('pooling on the GPU gives what the CPU gives', () => {
  test.each([
    ['MaxPool', 2, ANY_PADDING],
    ['MaxPoolV2', 2],
    ['MaxPool3D', 3],
  ])('%s and its gradients, with ties and NaN', async (op, rank, options) => {
    for (const order of ['', 'Grad', 'GradGrad']) {
      await expectSameOnGpu(op === 'MaxPool' ? 4 : 2, (dice) => {
        const [shape, window] = randomWindow(dice, rank, order === 'GradGrad' ? {} : options);
        const input = dice.awkward(shape);
        if (!order) return [op, { input, ...window }];
        const [maxima] = runOn('cpu', op, { input, ...window });
        const grad = dice.operand(order === 'Grad' ? maxima.shape : shape);
        return [
          op.replace(/(V2)?$/, `${order}$1`),
          { orig_input: input, orig_output: dice.given(maxima), grad, ...window },
        ];
      });
    }
  });

  test.each([
    ['AvgPool', 2],
    ['AvgPool3D', 3],
  ])('%s and its gradient', async (op, rank) => {
    await expectSameOnGpu(8, (dice, round) => {
      const [shape, window] = randomWindow(dice, rank);
      const operands = { [rank === 2 ? 'value' : 'input']: dice.operand(shape), ...window };
      if (round % 2) return [op, operands];
      const grad = dice.operand(runOn('cpu', op, operands)[0].shape);
      return [`${op}Grad`, { orig_input_shape: shape, grad, ...window }];
    });
  });

  test('MaxPoolWithArgmax and its gradient', async () => {
    await expectSameOnGpu(8, (dice, round) => {
      const [shape, window] = randomWindow(dice, 2, { hasFormat: false });
      const operands = {
        input: dice.awkward(shape),
        include_batch_in_index: dice.below(2) === 0,
        ...window,
      };
      const Targmax = dice.pick(['int32', 'int64']);
      if (round % 2) return ['MaxPoolWithArgmax', { ...operands, Targmax }];
      const [, argmax] = runOn('cpu', 'MaxPoolWithArgmax', { ...operands, Targmax });
      const grad = dice.operand(argmax.shape);
      return ['MaxPoolGradWithArgmax', { ...operands, grad, argmax: dice.given(argmax) }];
    });
  });

  test('a window over channels', async () => {
    await expectSameOnGpu(4, (dice, round) => {
      const taps = dice.between(2, 5);
      const arrange = (...sizes) => (round % 2 ? sizes : [sizes[0], sizes[3], sizes[1], sizes[2]]);
      const ksize = arrange(1, 1, 1, taps);
      const input = dice.awkward(arrange(2, dice.between(1, 4), 2, taps * dice.between(1, 4)));
      const data_format = round % 2 ? 'NHWC' : 'NCHW';
      return ['MaxPool', { input, ksize, strides: ksize, padding: 'VALID', data_format }];
    });
  });

  test('a few large windows', async () => {
    await expectSameOnGpu(4, (dice, round) => {
      const x = dice.operand([2, dice.between(15, 30), 19, round % 4 < 2 ? 12 : 3]);
      const padding = dice.pick(['SAME', 'VALID']);
      const window = { ksize: [1, 15, 13, 1], strides: [1, 7, 5, 1], padding };
      return round % 2
        ? ['MaxPool', { input: x, ...window }]
        : ['AvgPool', { value: x, ...window }];
    });
  });

  test('float16, summed in float32', async () => {
    await expectSameOnGpu(4, (dice, round) => {
      const x = dice.operand([1, 6, 4, round % 4 < 2 ? 8 : 3], undefined, 'float16');
      const window = { ksize: [1, 2, 2, 1], strides: [1, 1, 2, 1], padding: 'SAME' };
      return round % 2
        ? ['MaxPool', { input: x, ...window }]
        : ['AvgPool', { value: x, ...window }];
    });
  });

  test('Dilation2D', async () => {
    await expectSameOnGpu(6, (dice, round) => {
      const steps = () => [1, dice.between(1, 2), dice.between(1, 3), 1];
      const channels = dice.between(1, 4);
      const shape = [2, dice.between(5, 8), dice.between(7, 9), channels];
      return [
        'Dilation2D',
        {
          input: round % 3 ? dice.operand(shape) : dice.awkward(shape),
          filter: dice.operand([dice.between(1, 3), dice.between(1, 3), channels]),
          strides: steps(),
          rates: steps(),
          padding: round % 2 ? 'SAME' : 'VALID',
        },
      ];
    });
  });

  test('a place that is out of range is refused', async () => {
    const window = { ksize: [1, 2, 2, 1], strides: [1, 2, 2, 1], padding: 'VALID' };
    const gradient = (input) =>
      tl.rawOps.MaxPoolGradWithArgmax({
        input,
        grad: tl.ones([2, 1, 1, 1]),
        argmax: tl.tensor([3, 4], { shape: [2, 1, 1, 1], dtype: 'int32' }),
        ...window,
      });
    const [values, shape] = [new Float32Array(8), [2, 2, 2, 1]];
    const message = /argmax\[1\W+0,0,0\] = 4 is not in \[0, 4\)/;
    expect(() => gradient(tl.tensor(values, { shape }))).toThrow(message);
    await expect(gradient(onGpu(values, { shape })).read()).rejects.toThrow(message);
  });
});
