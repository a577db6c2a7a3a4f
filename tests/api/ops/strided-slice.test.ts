// StridedSlice, its gradient op and TensorStridedSliceUpdate, eagerly and in graphs.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';

beforeAll(() => tl.init());

const matrix = () => tl.tensor([0, 1, 2, 3, 4, 5], { shape: [2, 3] });

/** Builds a graph, and returns its result with a function that computes it. */
function inGraph(build: () => tl.Tensor) {
  const graph = new tl.Graph();
  const y = graph.asDefault(build);
  const session = new tl.Session(graph);
  onTestFinished(() => {
    session.dispose();
    graph.dispose();
  });
  return { y, run: (feeds = {}) => session.run(y, feeds) };
}

describe('stridedSlice', () => {
  test('an ellipsis outranks a new axis, which outranks a shrunk one', () => {
    const shapeWith = (masks: tl.SliceMasks) =>
      tl.stridedSlice(matrix(), [1], [2], [1], masks).shape;
    expect(shapeWith({ shrinkAxisMask: 1 })).toEqual([3]);
    expect(shapeWith({ shrinkAxisMask: 1, newAxisMask: 1 })).toEqual([1, 2, 3]);
    expect(shapeWith({ newAxisMask: 1, ellipsisMask: 1 })).toEqual([2, 3]);
    expect(shapeWith({ newAxisMask: 2, ellipsisMask: 4 })).toEqual([1, 3]);
  });

  test('takes the extreme int64 positions and strides', () => {
    const [min, max] = [-(2n ** 63n), 2n ** 63n - 1n];
    expect(tl.stridedSlice(matrix(), [max], [min], [min]).array()).toEqual([[3, 4, 5]]);
    expect(tl.stridedSlice(matrix(), [min], [max], [max]).array()).toEqual([[0, 1, 2]]);
  });

  test.each([
    [[0], [1], [0], {}, 'strides[0] must be non-zero'],
    [[0], [1, 1], [1], {}, 'lengths of begin, end and strides must be equal, but are 1 and 2'],
    [[0, 0, 0], [1, 1, 1], [1, 1, 1], {}, 'indexes 3 dimensions, but the input has shape [2,3]'],
    [[-3], [0], [1], { shrinkAxisMask: 1 }, 'slice index -3 of dimension 0 out of bounds'],
    [[0], [0], [-1], { shrinkAxisMask: 1 }, 'strides[0] = -1 must be positive'],
    [[0, 0], [1, 1], [1, 1], { ellipsisMask: 3 }, 'Multiple ellipses'],
    [[[0]], [[1]], [[1]], {}, 'begin must have rank 1'],
  ])('refuses %j %j %j %j', (begin, end, strides, masks, message) => {
    expect(() => tl.stridedSlice(matrix(), begin, end, strides, masks)).toThrow(message);
  });

  test('a contiguous slice shares memory with its input, and outlives it', () => {
    const x = matrix();
    const before = tl.memory().numBytes;
    const row = x.slice('1');
    expect(tl.memory().numBytes).toBeLessThanOrEqual(before);
    x.dispose();
    expect(row.array()).toEqual([3, 4, 5]);
  });

  test('infers as much of the shape as is known', () => {
    inGraph(() => {
      const x = tl.placeholder('float32', { shape: [null, 10, 4] });
      expect(x.slice('1:, ::3, newaxis').shape).toEqual([null, 4, 1, 4]);
      expect(x.slice('-1, ..., 2:0').shape).toEqual([10, 0]);
      expect(tl.placeholder('float32').slice('0').shape).toBeNull();
      const at = tl.placeholder('int32', { shape: [3] });
      const masks = { shrinkAxisMask: 1, beginMask: 4, endMask: 4 };
      expect(tl.stridedSlice(x, at, at, [1, 1, 2], masks).shape).toEqual([null, 2]);
      return x;
    });
  });
});

describe('tensorStridedSliceUpdate', () => {
  test('wants the exact shape unless told to broadcast', () => {
    const update = (broadcast?: boolean) =>
      tl.tensorStridedSliceUpdate(matrix(), [0, 1], [2, 3], [1, 1], [8, 9], { broadcast });
    expect(update).toThrow(/shape \[2\].*shape \[2,2\].*\{ broadcast: true \}/);
    expect(() => inGraph(update)).toThrow('{ broadcast: true }');
    expect([...update(true).data()]).toEqual([0, 8, 9, 3, 8, 9]);
  });

  test('checks a shape that is known only when the graph runs', () => {
    const { y, run } = inGraph(() => {
      const value = tl.placeholder('float32', { name: 'value' });
      return tl.tensorStridedSliceUpdate(tl.tensor([1, 2, 3]), [1], [3], [1], value);
    });
    expect(y.shape).toEqual([3]);
    expect(() => run({ 'value:0': [7] })).toThrow('{ broadcast: true }');
    expect(run({ 'value:0': [7, 8] }).array()).toEqual([1, 7, 8]);
  });

  test('withSlice broadcasts as TensorFlow does', () => {
    expect([
      ...matrix()
        .withSlice(':, ::2', [[8], [9]])
        .data(),
    ]).toEqual([8, 1, 8, 9, 4, 9]);
    expect([
      ...matrix()
        .withSlice('0', [[[7, 8, 9]]])
        .data(),
    ]).toEqual([7, 8, 9, 3, 4, 5]);
    expect([...matrix().withSlice('0:0', [7, 8]).data()]).toEqual([0, 1, 2, 3, 4, 5]);
    expect(() => matrix().withSlice('0', [1, 2])).toThrow('shape [2] into a slice of shape [3]');
  });

  test('a value may be a view of the tensor that it updates', () => {
    const { run } = inGraph(() => {
      const x = tl.gather(tl.placeholder('float32', { name: 'x' }), [0, 1, 2, 3]);
      return x.withSlice('1:', x.slice(':-1'));
    });
    expect(run({ 'x:0': [1, 2, 3, 4] }).array()).toEqual([1, 1, 2, 3]);
  });

  test('a chain of updates changes neither its feed nor its constants', () => {
    const { run } = inGraph(() =>
      tl
        .placeholder('float32', { name: 'x' })
        .withSlice('0', tl.constant([6, 6, 6], { dtype: 'float32' }).withSlice('1', 7))
        .withSlice('1, 0', 9),
    );
    const x = matrix();
    for (let i = 0; i < 2; i++) expect([...run({ 'x:0': x }).data()]).toEqual([6, 7, 6, 9, 4, 5]);
    expect([...x.data()]).toEqual([0, 1, 2, 3, 4, 5]);
  });
});

test('StridedSliceGrad puts dy into zeros', () => {
  const spread = (dy: number[]) =>
    tl.rawOps.StridedSliceGrad({ shape: [5], begin: [4], end: [0], strides: [-2], dy });
  expect(spread([7, 8]).array()).toEqual([0, 0, 8, 0, 7]);
  expect(() => spread([7])).toThrow('shape of dy was [1] instead of [2]');
});
