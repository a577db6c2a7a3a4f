// The functions for embeddings, segments, masks, diagonals and sparse tensors. Their ops are
// compared with TensorFlow's in array-ops.test.ts.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';

beforeAll(() => tl.init());

// prettier-ignore
const table = [[1, 2], [3, 4], [5, 6]];
// prettier-ignore
const square = [[1, 2], [3, 4]];
// prettier-ignore
const sparse = { indices: [[0, 1], [2, 0]], values: [7, 8], denseShape: [3, 2] };
const dense = tl.sparse.toDense;

// prettier-ignore
const calls: [() => tl.Tensor, unknown][] = [
  [() => tl.embeddingLookup(table, [2, 0]), [[5, 6], [1, 2]]],
  [() => tl.embeddingLookup([[6, 8], [0, 1]], [[0, 1]], { maxNorm: 5 }), [[[3, 4], [0, 1]]]],
  [() => tl.embeddingBag(table, [[0, 1], [2, 2]]), [[2, 3], [5, 6]]],
  [() => tl.embeddingBag(table, [[0, 1], [2, 2]], { weights: [[2, 0], [0, 0]] }), [[1, 2], [0, 0]]],
  [() => tl.embeddingBag(table, [[1, 1, 1, 1]], { combiner: 'sqrtn' }), [[6, 8]]],
  [() => tl.embeddingBag(table, [0, 1, 2], { bagIds: [0, 0, 2], combiner: 'sum' }), [[4, 6], [0, 0], [5, 6]]],
  [() => tl.embeddingBag(table, [0, 1, 2], { bagIds: [0, -1, 0], numBags: 2 }), [[3, 4], [0, 0]]],
  [() => tl.embeddingBag(table, [], { bagIds: [], numBags: 1 }), [[0, 0]]],
  [() => tl.segmentSum([1, 2, 3], [0, 0, 2]), [3, 0, 3]],
  [() => tl.segmentMean([1, 3, 3], [0, 0, 2]), [2, 0, 3]],
  [() => tl.segmentMax([1, 2, 3], [0, 0, 1]), [2, 3]],
  [() => tl.segmentMin([1, 2, 3], [0, 0, 1]), [1, 3]],
  [() => tl.segmentProd([2, 2, 3], [0, 0, 2]), [4, 1, 3]],
  [() => tl.unsortedSegmentProd([2, 2, 3], [1, 0, 1], 3), [2, 6, 1]],
  [() => tl.unsortedSegmentMax([1, 2, 3], [1, 0, 1], 2), [2, 3]],
  [() => tl.unsortedSegmentMin([1, 2, 3], [1, 0, 1], 2), [2, 1]],
  [() => tl.unsortedSegmentMean([1, 2, 4], [1, 0, 1], 3), [2, 2.5, 0]],
  [() => tl.unsortedSegmentSqrtN([1, 2, 3, 4], [0, 0, 0, 0], 2), [5, 0]],
  [() => tl.sparseSegmentSum(table, [0, 2, 2], [0, 0, 1]), [[6, 8], [5, 6]]],
  [() => tl.sparseSegmentMean(table, [0, 2], [0, 0], { numSegments: 2 }), [[3, 4], [0, 0]]],
  [() => tl.sparseSegmentSqrtN(table, [0, 0, 0, 0], [0, 0, 0, 0]), [[2, 4]]],
  [() => tl.booleanMask(table, [true, false, true]), [[1, 2], [5, 6]]],
  [() => tl.booleanMask(table, [false, true], { axis: 1 }), [[2], [4], [6]]],
  [() => tl.sequenceMask([1, 2]), [[true, false], [true, true]]],
  [() => tl.setDiff1d([5, 6, 7, 5], [6]).idx, [0, 2, 3]],
  [() => tl.unravelIndex([2, 5], [3, 3]), [[0, 1], [2, 2]]],
  [() => tl.where([[true, false], [false, true]]), [[0n, 0n], [1n, 1n]]],
  [() => tl.eye(2, { numColumns: 3, batchShape: [1] }), [[[1, 0, 0], [0, 1, 0]]]],
  [() => tl.roll([1, 2, 3, 4], 1, 0), [4, 1, 2, 3]],
  [() => tl.reverseSequence([[1, 2, 3], [4, 5, 6]], [2, 3]), [[2, 1, 3], [6, 5, 4]]],
  [() => tl.pad([1, 2, 3], [[2, 0]], { mode: 'REFLECT' }), [3, 2, 1, 2, 3]],
  [() => tl.spaceToBatch([[1, 2, 3]], [2], [[0, 1]]), [[1, 3], [2, 0]]],
  [() => tl.batchToSpace([[1, 3], [2, 0]], [2], [[0, 1]]), [[1, 2, 3]]],
  [() => tl.bitcast(tl.ones([1]), 'int32'), [1065353216]],
  [() => tl.linalg.diag([1, 2]), [[1, 0], [0, 2]]],
  [() => tl.linalg.diagPart(square, { k: 1 }), [2]],
  [() => tl.linalg.setDiag(square, [8, 9]), [[8, 2], [3, 9]]],
  [() => tl.linalg.bandPart(square, -1, 0), [[1, 0], [3, 4]]],
  [() => dense(sparse, { defaultValue: 1 }), [[1, 7], [1, 1], [8, 1]]],
  [() => dense(tl.sparse.fromDense([['', 'a']])), [['', 'a']]],
  [() => tl.sparse.reorder({ indices: [[1], [0]], values: [7, 8], denseShape: [2] }).values, [8, 7]],
  [() => dense(tl.sparse.reshape(sparse, [-1])), [0, 7, 0, 0, 8, 0]],
  [() => dense(tl.sparse.slice(sparse, [1, 0], [5, 1])), [[0], [8]]],
  [() => tl.sparse.concat([sparse, sparse], 1).values, [7, 7, 8, 8]],
  [() => tl.sparse.fillEmptyRows(sparse, 5).filled.values, [7, 5, 8]],
  [() => tl.sparse.reduceSum(sparse), 15],
  [() => tl.sparse.sparseDenseMatmul(sparse, square), [[21, 28], [0, 0], [8, 16]]],
];

describe.each(calls.map(([call, expected]) => ({ text: String(call), call, expected })))(
  '$text',
  ({ call, expected }) => {
    test('eagerly', () => expect(tl.tidy(() => call().array())).toEqual(expected));

    test('in a graph', () => {
      using graph = new tl.Graph();
      const y = graph.asDefault(call);
      using session = new tl.Session(graph);
      expect(session.run(y).array()).toEqual(expected);
    });
  },
);

test.each<[string, (params: tl.Variable) => tl.Tensor, number]>([
  ['embeddingLookup', (params) => tl.embeddingLookup(params, [2, 2]), 2],
  ['embeddingBag', (params) => tl.embeddingBag(params, [[2, 2]]), 1],
])('the gradient of %s holds only the rows that were read', (_, lookUp, total) => {
  using params = tl.variable(table);
  const [gradient] = tl.valueAndGrads(() => tl.reduceSum(lookUp(params)), [params]).grads;
  expect(gradient).toBeInstanceOf(tl.IndexedSlices);
  expect([...tl.convertToTensor(gradient!).data()]).toEqual([0, 0, 0, 0, total, total]);
});

test.each<[() => unknown, string]>([
  [() => tl.embeddingLookup(table, [3]), 'indices[0] = 3 is not in [0, 3)'],
  [() => tl.embeddingBag(table, [0], { combiner: 'max' as 'sum' }), 'combiner'],
  [() => tl.embeddingBag(table, [0], { numBags: 1 }), 'only with bagIds'],
  [() => tl.embeddingBag(table, [0, 1], { weights: [1] }), '[1]'],
  [() => tl.where([true], [1] as never), 'both x and y'],
  [() => dense([1] as never), 'Expected a sparse tensor'],
])('refuses %s', (call, message) => expect(call).toThrow(invalid(message)));
