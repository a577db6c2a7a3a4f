// IndexedSlices in both modes.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';

beforeAll(() => tl.init());

const ROWS = [[1], [2], [4]];
const DENSE = [[2], [0], [5]];

test('is made dense with repeated indices summed', () => {
  const slices = new tl.IndexedSlices(ROWS, [2, 0, 2], [3, 1]);
  expect([slices.shape, slices.dtype, slices.device]).toEqual([[3, 1], 'float32', 'cpu']);
  expect(slices.indices.array()).toEqual([2, 0, 2]);
  expect(tl.convertToTensor(slices).array()).toEqual(DENSE);
  expect(tl.square(slices).array()).toEqual([[4], [0], [25]]);
  expect(tl.convertToTensor(slices.values)).toBe(slices.values);
});

test('has no node in eager mode', () => {
  const read = () => new tl.IndexedSlices(ROWS, [0], 1).op;
  expect(read).toThrow(tl.AttributeError);
  expect(read).toThrow('Tensor.op is meaningless when eager execution is enabled.');
});

test('in a graph, stands for the node of its values, and can be fetched', () => {
  const graph = new tl.Graph();
  const [slices, dense] = graph.asDefault(() => {
    const values = tl.placeholder('float32', { shape: [null, 1], name: 'values' });
    const made = new tl.IndexedSlices(values, [2, 0, 2], [3, 1]);
    return [made, tl.convertToTensor(made)] as const;
  });
  expect(slices.op).toBe(graph.operation('values'));
  expect(slices.graph).toBe(graph);
  expect([slices.name, slices.shape, dense.shape]).toEqual(['values:0', [3, 1], [3, 1]]);
  expect(slices.consumers()).toContain(dense.op);
  const [fetched, sums] = new tl.Session(graph).run([slices, dense], { values: ROWS });
  expect(fetched.values.array()).toEqual(ROWS);
  expect(sums.array()).toEqual(DENSE);
});

test.each<[string, number[], number[] | number | null]>([
  ['too few indices', [0], [3, 1]],
  ['an index beyond the shape', [0, 1, 3], [3, 1]],
  ['a negative index', [0, 1, -1], [3, 1]],
  ['rows of another width', [0, 1, 2], [3, 2]],
  ['a shape of another rank', [0, 1, 2], [3]],
  ['a scalar for a shape', [0, 1, 2], 3],
  ['no shape', [0, 1, 2], null],
])('with %s is accepted when built, and refused when used', (_, indices, denseShape) => {
  const slices = new tl.IndexedSlices(ROWS, indices, denseShape);
  expect(() => tl.convertToTensor(slices)).toThrow(invalid());
});
