// Pads, joins, transposes and their like.
import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { hasGpu } from './support/adapter.mjs';
import { countCalls } from './support/calls.mjs';
import { expectSameOnGpu } from './support/random-cases.mjs';

const DTYPES = ['float32', 'float32', 'uint8', 'float16', 'int64', 'complex128'];

const randomShape = (dice, rank = dice.between(1, 4), least = 1) =>
  dice.list(rank, () => Math.max(least, dice.pick([0, 1, 2, 2, 3, 4, 4, 5, 8, 8])));

function mirrorCase(dice) {
  const shape = randomShape(dice);
  const mode = dice.pick(['REFLECT', 'SYMMETRIC']);
  const side = (size) => dice.below(2) * dice.below(mode === 'REFLECT' ? size : size + 1);
  return { shape, mode, paddings: shape.map((size) => [side(size), side(size)]) };
}

function blockCase(dice) {
  const block_shape = dice.list(dice.between(1, 3), () => dice.between(1, 3));
  const blocks = block_shape.map(() => dice.between(1, 3));
  const margins = blocks.map((count, i) => {
    const margin = dice.below(2) * dice.below(count * block_shape[i]);
    const before = dice.between(0, margin);
    return [before, margin - before];
  });
  const [images, others] = [dice.between(1, 2), randomShape(dice, dice.below(2))];
  const sizes = margins.map(([before, after], i) => blocks[i] * block_shape[i] - before - after);
  const batch = [block_shape.reduce((a, b) => a * b, images), ...blocks, ...others];
  return { block_shape, margins, space: [images, ...sizes, ...others], batch };
}

const CASES = {
  Pad(dice, dtype) {
    const shape = randomShape(dice, undefined, 0);
    const paddings = shape.map(() => dice.list(2, () => dice.pick([0, 0, 1, 4])));
    return { input: dice.counts(shape, dtype), paddings };
  },
  PadV2: (dice, dtype) => ({ ...CASES.Pad(dice, dtype), constant_values: dice.counts([], dtype) }),
  MirrorPad(dice, dtype) {
    const { shape, ...others } = mirrorCase(dice);
    return { input: dice.counts(shape, dtype), ...others };
  },
  MirrorPadGrad(dice) {
    const { shape, mode, paddings } = mirrorCase(dice);
    const padded = paddings.map(([before, after], i) => before + shape[i] + after);
    return { input: dice.operand(padded), mode, paddings };
  },
  Roll(dice, dtype) {
    const shape = randomShape(dice);
    const axis = dice.list(dice.between(1, 3), () => dice.below(shape.length));
    return { input: dice.counts(shape, dtype), axis, shift: axis.map(() => dice.between(-9, 9)) };
  },
  SpaceToBatchND(dice, dtype) {
    const { block_shape, margins, space } = blockCase(dice);
    return { input: dice.counts(space, dtype), block_shape, paddings: margins };
  },
  BatchToSpaceND(dice, dtype) {
    const { block_shape, margins, batch } = blockCase(dice);
    return { input: dice.counts(batch, dtype), block_shape, crops: margins };
  },
  ConcatV2(dice, dtype) {
    const shape = randomShape(dice);
    const axis = dice.below(shape.length);
    const values = randomShape(dice, dice.between(2, 16), 0).map((size) =>
      dice.counts(shape.with(axis, size), dtype),
    );
    return { values, axis };
  },
  SplitV(dice, dtype) {
    const shape = randomShape(dice);
    const axis = dice.below(shape.length);
    const sizes = randomShape(dice, dice.between(2, 16), 0);
    const value = dice.counts(
      shape.with(
        axis,
        sizes.reduce((a, b) => a + b),
      ),
      dtype,
    );
    return { value, size_splits: sizes, split_dim: axis, num_split: sizes.length };
  },
  Transpose(dice, dtype) {
    const shape = [2, dice.between(16, 40), dice.between(1, 2), dice.between(16, 40)];
    const perm = dice.pick([
      [0, 3, 1, 2],
      [2, 3, 0, 1],
      [3, 2, 0, 1],
      [0, 2, 3, 1],
    ]);
    return { x: dice.counts(shape, dtype), perm };
  },
  MatrixBandPart(dice, dtype) {
    const shape = randomShape(dice, dice.between(2, 3));
    const [num_lower, num_upper] = shape.slice(-2).map((size) => dice.between(-1, size));
    return { input: dice.counts(shape, dtype), num_lower, num_upper };
  },
  OneHot(dice, dtype) {
    const shape = randomShape(dice, dice.below(3));
    return {
      indices: dice.operand(
        shape,
        () => dice.between(-1, 5),
        dice.pick(['int8', 'int32', 'int64']),
      ),
      depth: dice.between(1, 5),
      on_value: dice.counts([], dtype),
      off_value: dice.counts([], dtype),
      axis: dice.between(-1, shape.length),
    };
  },
  ExtractImagePatches(dice, dtype) {
    const pair = (most) => [1, dice.between(1, most), dice.between(1, most), 1];
    return {
      images: dice.counts([2, dice.between(5, 8), dice.between(5, 8), dice.pick([1, 3, 4])], dtype),
      ksizes: pair(3),
      strides: pair(3),
      rates: pair(2),
      padding: dice.pick(['SAME', 'VALID']),
    };
  },
  ReverseSequence(dice, dtype) {
    const shape = randomShape(dice, 3);
    const seq_lengths = dice.list(shape[0], () => dice.between(0, shape[1]));
    return { input: dice.counts(shape, dtype), seq_lengths, seq_dim: 1 };
  },
};

describe.skipIf(!hasGpu)('on the GPU', () => {
  test.each(Object.keys(CASES))('%s gives what the CPU gives', async (op) => {
    await expectSameOnGpu(6, (dice, round) => [op, CASES[op](dice, DTYPES[round % DTYPES.length])]);
  });

  test.each([
    [
      'a pad',
      (x) =>
        tl.rawOps.Pad({
          input: x,
          paddings: [
            [1, 2],
            [0, 4],
          ],
        }),
    ],
    ['a concat', (x) => tl.concat([x, x, x], 1)],
    ['a split', (x) => tl.rawOps.Split({ value: x, split_dim: 1, num_split: 4 })[0]],
  ])('%s is one dispatch', async (_, move) => {
    const x = tl.ones([3, 4]).to('webgpu');
    expect(await countCalls(() => move(x).read())).toMatchObject({ dispatchWorkgroups: 1 });
  });
});
