// What converters leave in a graph, and the planner takes out.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { expectClose, opsOf } from '../support/plans.js';
import { Dice } from '../support/random-graph.js';

beforeAll(() => tl.init());

const dice = new Dice(1);
const toFirst = (x: tl.Tensor) => tl.rawOps.Transpose({ x, perm: [0, 3, 1, 2] });
const toLast = (x: tl.Tensor) => tl.rawOps.Transpose({ x, perm: [0, 2, 3, 1] });
const pairs = (...sizes: number[]) => tl.tensor(sizes, { shape: [4, 2], dtype: 'int32' });

/** Checks `fn` against eager execution on an image, and gives the ops of its plan. */
async function planOf(fn: (x: tl.Tensor) => tl.Tensor): Promise<string[]> {
  const x = dice.tensor([2, 5, 4, 3]);
  const traced = tl.trace(fn);
  expectClose(traced(x), fn(x));
  return opsOf(() => traced(x));
}

test.each([0, 1, 2, -1])('transposes cancel around a join along axis %i', async (axis) => {
  const scales = dice.tensor([3, 1, 1]);
  const paddings = pairs(0, 0, 1, 0, 2, 3, 0, 4);
  const ops = await planOf((x) => {
    const planes = toFirst(x);
    const joined = tl.rawOps.ConcatV2({ values: [tl.mul(planes, scales), planes], axis });
    return toLast(tl.rawOps.Pad({ input: joined, paddings }));
  });
  expect(ops).toEqual(['ConcatV2', 'Mul', 'Pad']);
});

test('a transpose stays before a constant that varies along a row', async () => {
  const row = dice.tensor([4]);
  expect(await planOf((x) => toLast(tl.mul(toFirst(x), row)))).toEqual([
    'Mul',
    'Transpose',
    'Transpose',
  ]);
});

test.each(['Relu', 'Relu6', 'LeakyRelu', 'Prelu'])(
  'a convolution that was fused with %s takes in its padding',
  async (activation) => {
    const [filter, bias, slopes] = [[3, 3, 3, 1], [3], [1, 1, 3]].map((shape) =>
      dice.tensor(shape),
    );
    const paddings = pairs(0, 0, 1, 0, 0, 2, 0, 0);
    const ops = await planOf((x) =>
      tl.rawOps.FusedDepthwiseConv2dNative({
        input: tl.rawOps.Pad({ input: x, paddings }),
        filter,
        args: activation === 'Prelu' ? [bias, slopes] : [bias],
        fused_ops: ['BiasAdd', activation],
        leakyrelu_alpha: 0.4,
        strides: [1, 1, 1, 1],
        padding: 'VALID',
      }),
    );
    expect(ops).toEqual([`DepthwiseConv2dNative+BiasAdd+${activation}`]);
  },
);

test('PReLU with an infinite slope keeps its NaN', () => {
  const spelled = tl.trace((x: tl.Tensor) =>
    tl.add(tl.relu(x), tl.mul(tl.minimum(x, 0), Infinity)),
  );
  expect([...spelled(tl.tensor([1.5, -1.5])).data()]).toEqual([NaN, -Infinity]);
});

test('an empty constant keeps the shape that it broadcasts to', () => {
  const empty = tl.zeros([0, 2, 1]);
  const scaled = tl.trace((x: tl.Tensor) => tl.mul(toFirst(x), empty));
  expect(scaled(dice.tensor([2, 1, 4, 1])).shape).toEqual([2, 0, 2, 4]);
});
