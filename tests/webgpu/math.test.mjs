import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { wave } from '../api/support/training.ts';
import { hasGpu } from './support/adapter.mjs';
import { expectSameValues, valuesOf } from './support/compare.mjs';

const positive = (x) => tl.add(tl.abs(x), 0.5);
const unary = (name, prepare = (x) => x) => [name, [[5, 7]], (x) => tl[name](prepare(x))];
const binary = (name, prepare = (x) => x) => [
  name,
  [
    [3, 1, 5],
    [4, 1],
  ],
  (a, b) => tl[name](prepare(a), prepare(b)),
];
const reduction = (name, axis) => [
  `${name} of axis ${axis}`,
  [[3, 300, 4]],
  (x) => tl[name](x, { axis }),
];

const DIFFERENTIABLE = [
  ...'abs square exp expm1 sin cos tanh sigmoid relu relu6 elu selu leakyRelu softplus softsign softmax logSoftmax'
    .split(' ')
    .map((name) => unary(name)),
  ...'log log1p sqrt rsqrt reciprocal'.split(' ').map((name) => unary(name, positive)),
  ...'add sub mul maximum minimum squaredDifference'.split(' ').map((name) => binary(name)),
  ...'div pow'.split(' ').map((name) => binary(name, positive)),
  ...[0, 1, 2, [0, 2]].flatMap((axis) =>
    ['reduceSum', 'reduceMean', 'reduceMax'].map((name) => reduction(name, axis)),
  ),
  [
    'matmul across tiles',
    [
      [70, 33],
      [33, 67],
    ],
    (a, b) => tl.matmul(a, b),
  ],
  [
    'transposed matmul',
    [
      [9, 5],
      [6, 9],
    ],
    (a, b) => tl.matmul(a, b, { transposeA: true, transposeB: true }),
  ],
  [
    'batched matmul',
    [
      [2, 1, 3, 4],
      [3, 4, 5],
    ],
    (a, b) => tl.matmul(a, b),
  ],
  ['transpose', [[2, 3, 4]], (x) => tl.transpose(x, { perm: [2, 0, 1] })],
  [
    'concat',
    [
      [2, 3],
      [2, 5],
    ],
    (a, b) => tl.concat([a, b], 1),
  ],
  ['gather of columns', [[3, 4]], (x) => tl.gather(x, [3, 0, 3], { axis: 1 })],
  ['slice update', [[4, 4], [2]], (x, value) => x.read().withSlice('::-2, 1:3', value)],
  [
    'segment sum',
    [[4, 3]],
    (data) => tl.rawOps.UnsortedSegmentSum({ data, segment_ids: [2, 0, 2, -1], num_segments: 3 }),
  ],
];

describe.skipIf(!hasGpu)('on the GPU', () => {
  test.each(DIFFERENTIABLE)('%s and its gradient agree with the CPU', async (_, shapes, fn) => {
    const run = (device) => {
      const inputs = shapes.map((shape, i) => tl.variable(wave(shape, i + 0.3).to(device)));
      const weighted = () => {
        const y = fn(...inputs);
        return tl.reduceSum(tl.mul(y, wave(y.shape, 2)));
      };
      return [fn(...inputs), ...tl.valueAndGrads(weighted, inputs).grads];
    };
    const [expected, actual] = [run('cpu'), run('webgpu')];
    expect(actual[0].device).toBe('webgpu');
    for (const [i, each] of actual.entries()) await expectSameValues(each, expected[i]);
  });

  test.each(['bool', 'int8', 'uint8', 'int16', 'int32', 'int64'])(
    'casts to and from %s',
    async (dtype) => {
      const run = (device) =>
        tl.cast(tl.cast(tl.tensor([0, 1.9, 100, 7, 0.2]).to(device), dtype), 'float32');
      await expectSameValues(run('webgpu'), run('cpu'));
    },
  );

  test.each([
    ['sin', (x) => tl.sin(x)],
    ['cos', (x) => tl.cos(x)],
    ['a cast to int64', (x) => tl.cast(x, 'int64')],
  ])('%s is right at any magnitude', async (_, fn) => {
    const values = Array.from({ length: 200 }, (_, i) => (-1.6) ** (i - 11));
    const x = tl.tensor([...values, NaN], { dtype: 'float32' });
    await expectSameValues(fn(x.to('webgpu')), fn(x));
  });

  test('a gradient passes through to()', async () => {
    const x = tl.variable([1, 2]);
    const { grads } = tl.valueAndGrads(() => tl.reduceSum(tl.square(x.read().to('webgpu'))), [x]);
    expect(await valuesOf(grads[0])).toEqual([2, 4]);
  });

  test('repeated indices are summed in order, so every run gives the same bits', async () => {
    const data = wave([3000, 2], 1);
    const ids = new Int32Array(3000).map((_, i) => (i * i) % 7);
    const sum = (device) =>
      tl.rawOps
        .UnsortedSegmentSum({ data: data.to(device), segment_ids: ids, num_segments: 7 })
        .readBytes();
    const inOrder = new Float32Array(14);
    data.data().forEach((value, i) => (inOrder[2 * ids[i >> 1] + (i & 1)] += value));
    for (let run = 0; run < 3; run++)
      expect(await sum('webgpu')).toEqual(new Uint8Array(inOrder.buffer));
  });

  test('an op with no shader says what to do', () => {
    const input = tl.tensor([[4]]).to('webgpu');
    expect(() => tl.rawOps.Cholesky({ input })).toThrow(/Cholesky has no WebGPU shader.*toCpu/);
  });
});
