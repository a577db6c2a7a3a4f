// Whole numbers that float32 would round, given without a dtype.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';

beforeAll(() => tl.init());

describe.each([16777217, -123456789, 2147483649, 1700000000000, 1700000000123, 2 ** 53 - 3])(
  '%d',
  (id) => {
    const cases: Record<string, [compute: () => tl.Tensor | tl.Variable, expected: unknown]> = {
      tensor: [() => tl.tensor([[0.5], [id]]), [[0.5], [id]]],
      'a filled tensor': [() => tl.tensor(id, { shape: [2] }), [id, id]],
      'a complex tensor': [() => tl.tensor({ re: 1, im: id }), { re: 1, im: id }],
      constant: [() => tl.constant([0.5, id]), [0.5, id]],
      variable: [() => tl.variable([id]), [id]],
      fill: [() => tl.fill([1], id), [id]],
      linspace: [() => tl.linspace(id, id + 2, 3), [id, id + 1, id + 2]],
      oneHot: [() => tl.oneHot(1, 2, { onValue: id }), [0, id]],
      floorMod: [() => tl.floorMod([id], 10), [((id % 10) + 10) % 10]],
      div: [() => tl.div(id, 2), id / 2],
      concat: [() => tl.concat([[1], [id]], 0), [1, id]],
      equal: [() => tl.equal([id - 1, id, id + 1], id), [false, true, false]],
      argMax: [() => tl.argMax([id - 1, id, id + 1]), 2n],
      reduceMax: [() => tl.reduceMax([id - 1, id]), id],
      where: [() => tl.where([true, false], id, 0), [id, 0]],
      gather: [() => tl.gather([1, id], 1), id],
      unique: [() => tl.unique([id - 1, id, id]).y, [id - 1, id]],
      searchSorted: [() => tl.searchSorted([id - 1, id, id + 1], [id]), [1]],
      cast: [() => tl.cast([0.5, id], 'int64'), [0n, BigInt(id)]],
      'a loss': [
        () => tl.losses.meanSquaredError([id], [Math.fround(id)]),
        (id - Math.fround(id)) ** 2,
      ],
      'softmax along an axis': [() => tl.argMax(tl.softmax([id - 1, id, id + 1], { axis: 0 })), 2n],
      'a bigint for an op of floats': [() => tl.floor(BigInt(id)), id],
      'a typed array for an op of floats': [() => tl.floor(BigInt64Array.of(BigInt(id))), [id]],
      rawOps: [() => tl.rawOps.Sub({ x: id, y: id - 1 }), 1],
      'a list of mixed types': [() => tl.rawOps.IdentityN({ input: [id] })[0], id],
      IndexedSlices: [() => tl.convertToTensor(new tl.IndexedSlices([id], [1], [2])), [0, id]],
      'a traced function': [() => tl.trace((x: number[]) => tl.identity(x))([id]), [id]],
    };

    test.each(Object.keys(cases))('is exact in %s', (name) => {
      const [compute, expected] = cases[name];
      expect(compute().array()).toEqual(expected);
    });

    test('is exact in a graph', () => {
      using graph = new tl.Graph();
      const y = graph.asDefault(() => tl.concat([[1], [id]], 0));
      using session = new tl.Session(graph);
      expect(session.run(y).array()).toEqual([1, id]);
    });

    test('is rounded for a dtype, or beside a float tensor', () => {
      expect(tl.tensor(id, { dtype: 'float32' }).array()).toBe(Math.fround(id));
      expect(tl.mul(tl.tensor(1), id).array()).toBe(Math.fround(id));
      const variable = tl.variable(0);
      variable.assign(id);
      expect(variable.array()).toBe(Math.fround(id));
    });

    test('is refused where nothing can hold it', () => {
      expect(() => tl.image.adjustHue([[[id, 0, 0]]], 0)).toThrow(invalid("dtype: 'float32'"));
      expect(() => tl.io.encodeExample({ id })).toThrow(invalid(`${id}n for an int64`));
      expect(() => tl.add(tl.tensor(1, { dtype: 'int16' }), id)).toThrow(invalid('to int16'));
    });
  },
);

test.each([2 ** 24, 20000000, 2 ** 40, 1e12, -3e15, 1e18, 6.02e23, 1e30, 3.4e38, Infinity, NaN])(
  '%d is a float32',
  (value) => {
    for (const made of [tl.tensor([1, value]), tl.fill([1], value), tl.sqrt(value)]) {
      expect(made.dtype).toBe('float32');
    }
  },
);

test('a round number is exact beside one that has to be', () => {
  expect(tl.sub(20000001, 20000000).array()).toBe(1);
  expect(tl.sub([1e12 + 1, 1e12], 1e12).array()).toEqual([1, 0]);
  expect(tl.range(1e12 + 1, 1e12 + 2, { delta: 0.5 }).array()).toEqual([1e12 + 1, 1e12 + 1.5]);
});

test('cast loses no digits on the way to a wider dtype', () => {
  expect(tl.cast(1e18, 'int64').array()).toBe(10n ** 18n);
  expect(tl.cast(1700000001.5, 'int32').array()).toBe(1700000001);
  expect(tl.cast(0.1, 'float64').array()).toBe(0.1);
});

test('a number that does not fit an integer tensor beside it does not wrap', () => {
  const typed = (dtype: tl.DType) => tl.tensor([1], { dtype });
  expect(() => tl.add(typed('int32'), 2 ** 31)).toThrow(invalid('2147483648 to int32'));
  expect(() => tl.equal(typed('int32'), 2n ** 32n + 1n)).toThrow(invalid('to int32'));
  expect(() => tl.concat([typed('uint64'), [-1]], 0)).toThrow(invalid('-1 to uint64'));
  expect(() => tl.add(typed('int64'), 2 ** 63)).toThrow(invalid('to int64'));
});
