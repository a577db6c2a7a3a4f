// What Keras writes for an int8 layer becomes one step, unless its shapes mean something else.

import { join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { levelsOf, sizeOf, valuesOf } from '../support/levels.js';
import { callsOf, expectCall, MODELS } from '../support/models.js';
import { expectClose, opsOf } from '../support/plans.js';
import { wave } from '../support/waves.js';

beforeAll(() => tl.init());

const FUSED = '_DynamicRangeMatMul';
const int8 = (shape: number[], seed = 1) =>
  tl.tensor(levelsOf('int8', sizeOf(shape), seed), { dtype: 'int8', shape });

test("every layer of Keras's export is one product, whether its length is fixed or free", async () => {
  using model = await tl.loadModel(join(MODELS, 'keras_int8_attention'));
  const ops = await opsOf(() => expectCall(model, callsOf('keras_int8_attention')[0]));
  expect(ops.filter((op) => op === FUSED)).toHaveLength(10);
  expect(ops.join()).not.toMatch(/Round|BatchMatMulV3/);
});

const USUAL = {
  axis: [2],
  top: 127,
  bound: 127,
  weights: [4, 4],
  flips: {},
  scales: [4],
  bias: [4],
  arrangeLevels: (x: tl.Tensor) => x,
  arrangeScales: (x: tl.Tensor) => x,
  arrangeSums: (x: tl.Tensor) => x,
};
const reshapedTo = (shape: number[]) => (x: tl.Tensor) => tl.reshape(x, shape);
const swapped = (x: tl.Tensor) => tl.transpose(x, { perm: [1, 0, 2] });

const VARIANTS: [string, Partial<typeof USUAL>, isFused: boolean][] = [
  ['a dense layer', {}, true],
  ['transposed weights', { flips: { adj_y: true } }, true],
  ['a bias for each row', { bias: [4, 1] }, true],
  ['a bias that adds an axis', { bias: [1, 1, 1, 4] }, true],
  [
    'two axes of depth',
    {
      axis: [1, 2],
      weights: [16, 4],
      arrangeLevels: reshapedTo([-1, 16]),
      arrangeScales: reshapedTo([-1, 1]),
    },
    true,
  ],
  [
    'two axes of outputs',
    {
      scales: [2, 2],
      bias: [2],
      arrangeSums: reshapedTo([4, 4, 2, 2]),
      arrangeScales: reshapedTo([4, 4, 1, 1]),
    },
    true,
  ],
  ['a range along another axis', { axis: [1] }, false],
  ['a range over more than the depth', { axis: [1, 2] }, false],
  ['fewer levels', { top: 7 }, false],
  ['narrower bounds', { bound: 100 }, false],
  ['a transposed input', { flips: { adj_x: true } }, false],
  ['a batch of weights', { weights: [4, 4, 4] }, false],
  ['weight scales for each row', { scales: [4, 1] }, false],
  ['scales of other rows', { arrangeScales: swapped }, false],
  ['scales that fall on the columns', { arrangeScales: reshapedTo([4, 1, 4]) }, false],
  ['levels of other rows', { arrangeLevels: swapped }, false],
  [
    'rows that are cut elsewhere',
    { weights: [2, 2], arrangeLevels: reshapedTo([-1, 2]), arrangeSums: reshapedTo([4, 4, 4]) },
    false,
  ],
];

test.each(VARIANTS)('%s', async (_, changes, isFused) => {
  const variant = { ...USUAL, ...changes };
  using graph = new tl.Graph();
  const y = graph.asDefault(() => {
    const x = tl.placeholder('float32', { name: 'x' });
    const greatest = tl.reduceMax(tl.abs(x), { axis: variant.axis, keepDims: true });
    const scales = tl.div(variant.top, tl.add(greatest, 1e-7));
    const levels = tl.clipByValue(tl.round(tl.mul(x, scales)), -variant.bound, variant.bound);
    const sums = tl.rawOps.BatchMatMulV3({
      x: variant.arrangeLevels(tl.cast(levels, 'int8')),
      y: int8(variant.weights),
      Tout: 'int32',
      ...variant.flips,
    });
    const both = tl.mul(variant.arrangeScales(scales), tl.exp(wave(variant.scales, 1)));
    return tl.add(tl.div(tl.cast(variant.arrangeSums(sums), 'float32'), both), wave(variant.bias));
  });
  using on = new tl.Session(graph);
  using off = new tl.Session(graph, { optimize: false });
  const feeds = { x: wave([4, 4, 4], 2) };
  expectClose(on.run(y, feeds), off.run(y, feeds));
  expect((await opsOf(() => on.run(y, feeds))).includes(FUSED)).toBe(isFused);
});

test.each([
  [[3, 5, 70], [70, 19], {}],
  [[2, 1, 3, 9], [3, 11, 9], { adj_y: true }],
  [[2, 1, 5, 27], [3, 11, 27], { adj_y: true }],
  [[2, 9, 3], [2, 9, 4], { adj_x: true }],
])('int8 %j times %j, with %j, has the sums of int32', (left, right, flips) => {
  const [x, y] = [int8(left), int8(right, 2)];
  const wanted = tl.rawOps.BatchMatMulV2({
    x: tl.cast(x, 'int32'),
    y: tl.cast(y, 'int32'),
    ...flips,
  });
  for (const Tout of ['int32', 'int16'] as const) {
    const sums = tl.rawOps.BatchMatMulV3({ x, y, Tout, ...flips });
    expect([sums.shape, valuesOf(sums)]).toEqual([wanted.shape, valuesOf(tl.cast(wanted, Tout))]);
  }
});
