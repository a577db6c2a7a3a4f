// The array ops that compute values, and what all array ops refuse.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

beforeAll(() => tl.init());

const arrays = (tensors: object) =>
  Object.values(tensors).map((tensor: tl.Tensor) => tensor.array());

test('shape, size and rank', () => {
  const x = tl.fill([2, 0, 3], 1);
  expect(arrays([tl.shape(x), tl.size(x), tl.rank(x)])).toEqual([[2, 0, 3], 0, 3]);
  expect(tl.shape(x, { outType: 'int64' }).array()).toEqual([2n, 0n, 3n]);
  expect(arrays(tl.shapeN([[1, 2], 3]))).toEqual([[2], []]);
  expect(tl.broadcastDynamicShape([2, 1, 0], [3, 1]).array()).toEqual([2, 3, 0]);
});

test('reshape infers a size, for empty tensors as TensorFlow does', () => {
  expect(tl.reshape([1, 2, 3, 4], [-1, 2]).array()).toEqual([
    [1, 2],
    [3, 4],
  ]);
  expect(tl.reshape(tl.fill([0, 4], 1), [0, -1]).shape).toEqual([0, 4]);
  expect(tl.reshape(tl.fill([0, 4], 1), [-1, 2]).shape).toEqual([0, 2]);
  expect(tl.squeeze([[[1], [2]]], { axis: -1 }).shape).toEqual([1, 2]);
});

test('range', () => {
  expect([tl.range(3).dtype, tl.range(3).array()]).toEqual(['int32', [0, 1, 2]]);
  expect(tl.range(3, 1, { delta: -0.5 }).array()).toEqual([3, 2.5, 2, 1.5]);
  expect(tl.range(2, { dtype: 'int64' }).array()).toEqual([0n, 1n]);
  expect(tl.range(-2e9, 2e9, { delta: 1.5e9 }).array()).toEqual([-2e9, -5e8, 1e9]);
  expect(tl.range(-(2n ** 63n), 2n ** 63n - 1n, { delta: 2n ** 63n - 1n }).array()).toEqual([
    -(2n ** 63n),
    -1n,
    2n ** 63n - 2n,
  ]);
  // In float64, these float32 values would give 4.
  expect(tl.range(0, 0.3, { delta: 0.1 }).shape).toEqual([3]);
});

test('linspace ends exactly', () => {
  expect(tl.linspace(10, 12, 3).array()).toEqual([10, 11, 12]);
  expect(tl.linspace(0, 1, 42).data().at(-1)).toBe(1);
  expect(tl.linspace(5, 9, 1).array()).toEqual([5]);
});

test('oneHot', () => {
  const plain = tl.oneHot([2, -1, 3], 3);
  expect([plain.dtype, plain.array()]).toEqual([
    'float32',
    [
      [0, 0, 1],
      [0, 0, 0],
      [0, 0, 0],
    ],
  ]);
  expect(tl.oneHot([1, 0, 1], 2, { axis: 0, onValue: 'y', offValue: 'n' }).array()).toEqual([
    ['n', 'y', 'n'],
    ['y', 'n', 'y'],
  ]);
  expect(tl.oneHot(1, 2, { dtype: 'bool' }).array()).toEqual([false, true]);
});

test('zerosLike and onesLike', () => {
  expect(tl.onesLike(tl.tensor([4, 5], { dtype: 'float16' })).array()).toEqual([1, 1]);
  expect(tl.onesLike([4, 5], { dtype: 'bool' }).array()).toEqual([true, true]);
  expect(tl.zerosLike([4, 5], { dtype: 'int64' }).array()).toEqual([0n, 0n]);
});

test('invertPermutation', () => {
  expect(tl.invertPermutation([3, 4, 0, 2, 1]).array()).toEqual([2, 4, 3, 0, 1]);
});

test('the shape arithmetic of gradients', () => {
  const axes = (s0: number[], s1: number[]) => arrays(tl.rawOps.BroadcastGradientArgs({ s0, s1 }));
  expect(axes([1, 2, 1], [1, 2, 3])).toEqual([[0, 2], [0]]);
  expect(axes([1, 2, 1], [1, 2, 1])).toEqual([[], []]);
  expect(axes([4, 5], [5])).toEqual([[], [0]]);
  const offsets = tl.rawOps.ConcatOffset({
    concat_dim: -1,
    shape: [
      [2, 3],
      [2, 4],
      [2, 1],
    ],
  });
  expect(arrays(offsets)).toEqual([
    [0, 0],
    [0, 3],
    [0, 7],
  ]);
});

describe('unique', () => {
  test('keeps the order of first appearance', () => {
    expect(arrays(tl.uniqueWithCounts([7, 3, 7, 7]))).toEqual([
      [7, 3],
      [0, 1, 0, 0],
      [3, 1],
    ]);
  });

  test('takes the two zeros as equal, and no NaN', () => {
    expect(arrays(tl.unique(tl.tensor([0, -0, NaN, NaN])))).toEqual([
      [0, NaN, NaN],
      [0, 0, 1, 2],
    ]);
  });

  test('agrees with a Set on many values', () => {
    const values = Array.from({ length: 20000 }, (_, i) => ((i * i) % 4099) << 16);
    expect(tl.unique(values).y.array()).toEqual([...new Set(values)]);
  });

  test('compares slices along an axis', () => {
    const result = tl.rawOps.UniqueV2({
      x: [
        ['a', 'a', 'a'],
        ['b', 'c', 'b'],
      ],
      axis: [1],
    });
    expect(arrays(result)).toEqual([
      [
        ['a', 'a'],
        ['b', 'c'],
      ],
      [0, 1, 0],
    ]);
  });
});

describe('scatter', () => {
  test('sums repeated indices', () => {
    expect(tl.scatterNd([[3], [1], [3]], [5, 6, 7], [4]).array()).toEqual([0, 6, 0, 12]);
    expect(tl.scatterNd([[0], [0]], [true, true], [2]).array()).toEqual([true, false]);
    expect(tl.scatterNd([[0], [0]], ['a', 'b'], [2]).array()).toEqual(['ab', '']);
  });

  test.each(['int8', 'int32', 'float16', 'float64'] as const)('combines %s', (dtype) => {
    const x = tl.tensor(
      [
        [1, -2],
        [3, 4],
      ],
      { dtype },
    );
    const args = [
      x,
      [
        [0, 1],
        [1, 0],
        [0, 1],
      ],
      [5, -1, -6],
    ] as const;
    expect(tl.tensorScatterNdAdd(...args).array()).toEqual([
      [1, -3],
      [2, 4],
    ]);
    expect(tl.tensorScatterNdSub(...args).array()).toEqual([
      [1, -1],
      [4, 4],
    ]);
    expect(tl.tensorScatterNdMin(...args).array()).toEqual([
      [1, -6],
      [-1, 4],
    ]);
    expect(tl.tensorScatterNdMax(...args).array()).toEqual([
      [1, 5],
      [3, 4],
    ]);
  });

  test('can ignore bad indices', () => {
    const args = { indices: [[5], [0]], updates: [1, 2], shape: [2], bad_indices_policy: 'IGNORE' };
    expect(tl.rawOps.ScatterNd(args).array()).toEqual([2, 0]);
  });
});

test('checks pass good values', () => {
  expect(tl.ensureShape([[1, 2]], [null, 2]).array()).toEqual([[1, 2]]);
  expect(tl.rawOps.CheckNumerics({ tensor: [1.5], message: '' }).array()).toEqual([1.5]);
  expect(() => tl.rawOps.Assert({ condition: true, data: [1] })).not.toThrow();
});

/** What marks an unknown element while a graph is built, and is an ordinary number otherwise. */
const MARKER = -(2 ** 31) + 1;

test.each<[string, () => unknown]>([
  ['4 is not a multiple of 3', () => tl.reshape([1, 2, 3, 4], [3, -1])],
  ['Only one size may be -1', () => tl.reshape([1], [-1, -1])],
  [`shape[0] = ${MARKER}`, () => tl.reshape([1], [MARKER])],
  ['axis = 2 is not in [-2, 2)', () => tl.expandDims([1], 2)],
  ['Cannot squeeze axis 0 of shape [2]', () => tl.squeeze([1, 2], { axis: 0 })],
  ['dims[1] = -2', () => tl.fill([1, -2], 0)],
  ['does not fit in 4 GB', () => tl.fill([2 ** 16, 2 ** 16], 0)],
  ['delta must not be 0', () => tl.range(3, { delta: 0 })],
  ['too long', () => tl.range(0.5, Infinity)],
  ['values[1] has shape [1,2]', () => tl.concat([[[1]], [[1, 2]]], 0)],
  ['[1] and [2]', () => tl.stack([[1], [1, 2]])],
  ['cannot be split evenly', () => tl.split([1, 2, 3], 2)],
  ['must add up to the size of the axis, 3', () => tl.split([1, 2, 3], [4, -1])],
  ['size of axis 1, but the shape is', () => tl.unstack([1], { axis: 1 })],
  ['begin[0] = 1 and size[0] = 2', () => tl.slice([1, 2], [1], [2])],
  [`begin[0] = ${MARKER}`, () => tl.slice([1, 2], [MARKER], [1])],
  ['multiples[0] = -1', () => tl.tile([1], [-1])],
  ['Cannot broadcast shape [2] to [2,1]', () => tl.broadcastTo([1, 2], [2, 1])],
  ['paddings[0,1] = -1', () => tl.pad([1], [[0, -1]])],
  ['axis 0 more than once', () => tl.transpose([[1]], { perm: [0, 0] })],
  ['x[1] = 2 is not in [0, 2)', () => tl.invertPermutation([0, 2])],
  ['depth, 3, must be divisible by 4', () => tl.depthToSpace([[[[1, 2, 3]]]], 2)],
  ['partitions[1] = 2 is not in [0, 2)', () => tl.dynamicPartition([1, 2], [0, 2], 2)],
  ['negative index -1', () => tl.dynamicStitch([[-1]], [[1]])],
  [
    'indices[0] = [0,2] does not index',
    () =>
      tl.tensorScatterNdAdd(
        [
          [1, 2],
          [3, 4],
        ],
        [[0, 2]],
        [1],
      ),
  ],
  ['updates must have shape [1,2]', () => tl.scatterNd([[0]], [1], [2, 2])],
  ['expected shape [?,3]', () => tl.ensureShape([[1, 2]], [null, 3])],
  ['loss : Tensor had NaN', () => tl.rawOps.CheckNumerics({ tensor: [NaN], message: 'loss' })],
  [
    'assertion failed: [x is] [1 2 3...]',
    () => tl.rawOps.Assert({ condition: false, data: ['x is', [1, 2, 3, 4]] }),
  ],
  ['stack takes its options as an object', () => tl.stack([[1]], 1 as never)],
  ["stack has no option 'dim'", () => tl.stack([[1]], { dim: 1 } as never)],
])('refuses with "%s"', (message, run) => {
  expect(run).toThrow(tl.OpError);
  expect(run).toThrow(message);
});
