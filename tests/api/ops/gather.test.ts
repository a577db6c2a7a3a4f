// The gather ops, and the unsorted segment reductions that undo them.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

beforeAll(() => tl.init());

const range = (length: number) => Array.from({ length }, (_, i) => i);
const cube = () => tl.tensor(range(12), { shape: [2, 3, 2] });
const contents = (tensor: tl.Tensor) => [tensor.shape, [...tensor.data()]];

describe('gather', () => {
  test.each([
    [1, {}, [3, 2], [6, 7, 8, 9, 10, 11]],
    [[[2], [0]], { axis: 1 }, [2, 2, 1, 2], [4, 5, 0, 1, 10, 11, 6, 7]],
    [[1], { axis: -1 }, [2, 3, 1], [1, 3, 5, 7, 9, 11]],
    [[2, 0], { batchDims: 1 }, [2, 2], [4, 5, 6, 7]],
    [[[1], [0]], { axis: 2, batchDims: -1 }, [2, 3, 1], [1, 3, 5, 6, 8, 10]],
    [[], {}, [0, 3, 2], []],
  ])('takes %j with %j', (indices, options, shape, values) => {
    expect(contents(tl.gather(cube(), indices, options))).toEqual([shape, values]);
  });

  test('copies rows of every length whole', () => {
    const picked = [2, 0, 2, 1, 0];
    for (const length of [...range(70), 127, 128, 129, 1023, 1024, 1025]) {
      const bytes = Uint8Array.from(range(3 * length), (i) => i % 251);
      const rows = tl.gather(tl.tensor(bytes, { shape: [3, length] }), picked);
      expect([...rows.data()], `length ${length}`).toEqual(
        picked.flatMap((row) => [...bytes.subarray(row * length, (row + 1) * length)]),
      );
    }
  });

  test('gathered strings outlive their source', () => {
    const picked = tl.tidy(() => tl.gather(tl.tensor(['a', 'b'.repeat(40)]), [1, 0]));
    tl.tensor(['c'.repeat(41)]);
    expect(picked.array()).toEqual(['b'.repeat(40), 'a']);
  });

  test.each([
    [[3], 'indices[0] = 3 is not in [0, 3)'],
    [-1, 'indices = -1 is not in [0, 3)'],
    [[[0], [5]], 'indices[1,0] = 5 is not in [0, 3)'],
    [Int16Array.of(0, -2), 'indices[1] = -2 is not in [0, 3)'],
    [BigInt64Array.of(2n ** 32n), 'indices[0] = 4294967296 is not in [0, 3)'],
    [Int32Array.of(0, 1, 2, 0, 1, 2, 0, 1, -1, 9), 'indices[8] = -1 is not in [0, 3)'],
  ])('refuses the indices %s', (indices, message) => {
    expect(() => tl.gather([1, 2, 3], indices)).toThrow(message);
  });

  test('checks indices whatever validate_indices says', () => {
    expect(() => tl.rawOps.Gather({ params: [1], indices: [1], validate_indices: false })).toThrow(
      'indices[0] = 1 is not in [0, 1)',
    );
  });

  test('refuses shapes that do not fit', () => {
    expect(() => tl.gather(1, [0])).toThrow('params must have rank at least 1');
    expect(() => tl.gather(cube(), [0], { axis: 3 })).toThrow('axis = 3 is not in [-3, 3)');
    expect(() => tl.gather(cube(), [0], { batchDims: 1 })).toThrow('but are 2 and 1');
    expect(() => tl.gather(cube(), [0, 0], { axis: 0, batchDims: 1 })).toThrow('at most axis');
  });

  test('infers as much of the shape as is known', () => {
    const graph = new tl.Graph();
    graph.asDefault(() => {
      const params = tl.placeholder('float32', { shape: [null, 7, 3] });
      const indices = tl.placeholder('int32', { shape: [4, null] });
      expect(tl.gather(params, indices).shape).toEqual([4, null, 7, 3]);
      expect(tl.gather(params, indices, { batchDims: 1 }).shape).toEqual([4, null, 3]);
      expect(tl.gather(params, indices, { axis: tl.placeholder('int32') }).rank).toBe(4);
      expect(tl.gatherNd(params, indices).shape).toBeNull();
      expect(tl.gatherNd(params, [[0, 0]]).shape).toEqual([1, 3]);
    });
    graph.dispose();
  });
});

describe('gatherNd', () => {
  test('takes elements, slices or everything', () => {
    expect(contents(tl.gatherNd(cube(), [1, 2, 0]))).toEqual([[], [10]]);
    expect(contents(tl.gatherNd(cube(), [[1n, 0n]]))).toEqual([
      [1, 2],
      [6, 7],
    ]);
    expect(tl.gatherNd([5], [[], []]).array()).toEqual([[5], [5]]);
  });

  test('checks each coordinate, not only their sum', () => {
    expect(() => tl.gatherNd(cube(), [[0, 3]])).toThrow(
      'indices[0] = [0, 3] does not index into param shape [2,3,2]',
    );
    expect(() => tl.gatherNd(cube(), [2n ** 32n])).toThrow('[4294967296] does not index');
    expect(() => tl.gatherNd(cube(), [0, 0, 0, 0])).toThrow('at most the rank of params');
  });

  test('gives zeros for bad indices if told to ignore them', () => {
    const inputs = { params: [4, 5], indices: [[2], [1], [-1], [0]] };
    expect(tl.rawOps.GatherNd({ ...inputs, bad_indices_policy: 'IGNORE' }).array()).toEqual([
      0, 5, 0, 4,
    ]);
  });
});

describe('unsorted segment reductions', () => {
  test('sum rows, leaving out those with a negative id', () => {
    const rows = tl.tensor(range(20), { shape: [4, 5] });
    expect(tl.unsortedSegmentSum(rows, [2, -1, 0, 2], 3).array()).toEqual([
      [10, 11, 12, 13, 14],
      [0, 0, 0, 0, 0],
      [15, 17, 19, 21, 23],
    ]);
  });

  test.each([
    ['UnsortedSegmentProd', 'int8', [-56, 1]],
    ['UnsortedSegmentMin', 'int8', [2, 127]],
    ['UnsortedSegmentMin', 'float16', [2, 65504]],
    ['UnsortedSegmentMax', 'uint16', [100, 0]],
    ['UnsortedSegmentMax', 'float32', [100, -3.4028234663852886e38]],
  ] as const)('%s of %s fills an empty segment as TensorFlow does', (op, dtype, expected) => {
    const data = tl.tensor([100, 2], { dtype });
    expect(tl.rawOps[op]({ data, segment_ids: [0, 0], num_segments: 2 }).array()).toEqual(expected);
  });

  test('refuse ids and counts that do not fit', () => {
    expect(() => tl.unsortedSegmentSum([1, 2], [0, 2], 2)).toThrow(
      'segment_ids[1] = 2 is out of range [0, 2)',
    );
    expect(() => tl.unsortedSegmentSum([1], [0], -1)).toThrow('must not be negative');
    expect(() => tl.unsortedSegmentSum([1, 2], [0], 1)).toThrow('does not start with');
    expect(() => tl.unsortedSegmentSum([1], [0], 2n ** 40n)).toThrow('does not fit in 4 GB');
  });
});
