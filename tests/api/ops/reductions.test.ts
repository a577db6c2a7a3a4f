// Reductions over sets of axes, and argMax and argMin.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { coordinatesOf, offsetOf, range, sizeOf } from '../support/indexing.js';

beforeAll(() => tl.init());

describe.each(['float32', 'float64', 'int32'] as const)('%s', (dtype) => {
  // Short and long runs, narrow and wide rows, and axes that are not neighbours.
  test.each([
    [[3], [0]],
    [[3, 2500], [1]],
    [[1003, 3], [0]],
    [[2, 301, 70], [1]],
    [
      [5, 1, 7, 3],
      [0, 2],
    ],
    [
      [3, 4, 5, 6],
      [1, 3],
    ],
    [[4, 3], []],
  ])('reduces %j over %j', (shape, axis: number[]) => {
    const values = range(sizeOf(shape)).map((i) => ((i * 7919) % 1009) - 500);
    const kept = shape.map((size, index) => (axis.includes(index) ? 1 : size));
    const groups = range(sizeOf(kept)).map((): number[] => []);
    values.forEach((value, i) => groups[offsetOf(coordinatesOf(i, shape), kept)].push(value));
    const x = tl.tensor(values, { shape, dtype });
    const each = (combine: (a: number, b: number) => number) =>
      groups.map((group) => group.reduce((a, b) => combine(a, b)));

    expect(tl.reduceSum(x, { axis, keepDims: true }).shape).toEqual(kept);
    expect([...tl.reduceSum(x, { axis }).data()]).toEqual(each((a, b) => a + b));
    expect([...tl.reduceMax(x, { axis }).data()]).toEqual(each(Math.max));
    expect([...tl.reduceMin(x, { axis }).data()]).toEqual(each(Math.min));
  });
});

test.each([1, 3, 100])('long float32 sums stay accurate, %i wide', (width) => {
  const rows = Math.floor(3e6 / width);
  const x = tl.tensor(new Float32Array(rows * width).fill(0.1), { shape: [rows, width] });
  for (const mean of tl.reduceMean(x, { axis: 0 }).data()) expect(mean).toBeCloseTo(0.1, 6);
});

test('all axes are reduced by default', () => {
  const x = tl.tensor([
    [1, 2],
    [2, 4],
  ]);
  expect(tl.reduceProd(x).array()).toBe(16);
  expect(tl.reduceEuclideanNorm(x).array()).toBe(5);
  expect(tl.l2Loss(x).array()).toBe(12.5);
  expect(tl.reduceAll([true, false]).array()).toBe(false);
  expect(tl.reduceAny([true, false]).array()).toBe(true);
});

test('a tensor of unknown rank reduces to a scalar', () => {
  const graph = new tl.Graph();
  const sum = graph.asDefault(() => tl.reduceSum(tl.placeholder('float32', { name: 'x' })));
  expect(sum.shape).toEqual([]);
  expect(
    new tl.Session(graph)
      .run(sum, {
        'x:0': [
          [1, 2],
          [3, 4],
        ],
      })
      .array(),
  ).toBe(10);
});

test('reducing nothing gives the identity', () => {
  const empty = (dtype: tl.DType) => tl.tensor([], { dtype });
  expect(tl.reduceSum(empty('float32')).array()).toBe(0);
  expect(tl.reduceProd(empty('int32')).array()).toBe(1);
  expect(tl.reduceMax(empty('float16')).array()).toBe(-Infinity);
  expect(tl.reduceMax(empty('int8')).array()).toBe(-128);
  expect(tl.reduceMean(empty('float32')).array()).toBe(NaN);
  expect(tl.reduceMean(empty('int32')).array()).toBe(0);
  expect(tl.reduceAll(empty('bool')).array()).toBe(true);
});

test('the mean of integers does not overflow', () => {
  expect(tl.reduceMean(tl.constant([2 ** 31 - 1, 2 ** 31 - 1, 5])).array()).toBe(1431655766);
});

test('a NaN anywhere is the extreme', () => {
  for (const place of range(23)) {
    const x = tl.tensor(range(23).map((i) => (i === place ? NaN : i)));
    expect([tl.reduceMax(x).array(), tl.reduceMin(x).array()]).toEqual([NaN, NaN]);
  }
});

test('bad axes are named', () => {
  expect(() => tl.reduceSum([[1]], { axis: 2 })).toThrow(/reduction axis.*2/);
  expect(() => tl.reduceSum([[1]], { axis: [1, -1] })).toThrow('dimension 1 twice');
  expect(() => tl.reduceSum([[1]], 1 as never)).toThrow('takes its options as an object');
});

describe('argMax and argMin', () => {
  test('search along axis 0 by default', () => {
    const x = [
      [1, 9, 3],
      [4, 2, 3],
    ];
    expect(tl.argMax(x).array()).toEqual([1n, 0n, 0n]);
    expect(tl.argMin(x, { axis: -1, outputType: 'int32' }).array()).toEqual([0, 1]);
  });

  test.each([0, 40])('take the first extreme and pass over NaN, after %i zeros', (count) => {
    const x = tl.tensor([...range(count).fill(0), NaN, 5, -5, 5, -5]);
    expect(tl.argMax(x).array()).toBe(BigInt(count + 1));
    expect(tl.argMin(x).array()).toBe(BigInt(count + 2));
    expect(tl.argMax(tl.mul(x, NaN)).array()).toBe(0n);
  });

  test('refuse an empty axis', () => {
    expect(() => tl.argMax(tl.tensor([]))).toThrow('Reduction axis 0 is empty');
  });
});
