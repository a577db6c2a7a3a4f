// Broadcasting, arithmetic, comparisons and casts.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { coordinatesOf, offsetOf, range, sizeOf } from '../support/indexing.js';

beforeAll(() => tl.init());

const INT32_MIN = -(2 ** 31);
const INT64_MIN = -(2n ** 63n);
const counting = (shape: number[], dtype: tl.DType = 'float32', scale = 1) =>
  tl.tensor(
    range(sizeOf(shape)).map((i) => i * scale),
    { shape, dtype },
  );
const complex = (...parts: number[]) =>
  tl.Tensor.fromBytes(new Uint8Array(Float32Array.from(parts).buffer), { dtype: 'complex64' });

describe('broadcasting', () => {
  // Scalars, vector tails, long rows, and short rows joined into blocks with a remainder.
  const cases = [
    ['', '', ''],
    ['19', '', '19'],
    ['1', '19', '19'],
    ['5,33', '33', '5,33'],
    ['5,33', '5,1', '5,33'],
    ['1001,3', '3', '1001,3'],
    ['1001,1', '1001,3', '1001,3'],
    ['700,1', '5', '700,5'],
    ['301,48', '48', '301,48'],
    ['3,400,2', '3,1,2', '3,400,2'],
    ['7,1,3,1,2,1,3', '5,1,2,1,2,3', '7,5,3,2,2,2,3'],
    ['0,1', '3', '0,3'],
  ];
  const parse = (text: string) => (text ? text.split(',').map(Number) : []);

  describe.each(['float32', 'float64', 'int32', 'int64'] as const)('%s', (dtype) => {
    test.each(cases)('[%s] with [%s]', (...texts) => {
      const [a, b, shape] = texts.map(parse);
      const [x, y] = [counting(a, dtype), counting(b, dtype, 3)];
      const pairs = range(sizeOf(shape)).map((i) => {
        const at = coordinatesOf(i, shape);
        return [offsetOf(at, a), 3 * offsetOf(at, b)];
      });
      const values = (tensor: tl.Tensor) => [...tensor.data()].map(Number);
      expect(tl.sub(x, y).shape).toEqual(shape);
      expect(values(tl.sub(x, y))).toEqual(pairs.map(([p, q]) => p - q));
      expect(values(tl.where(tl.less(x, y), x, y))).toEqual(pairs.map((pair) => Math.min(...pair)));
    });
  });

  test('names shapes that do not fit', () => {
    expect(() => tl.add(counting([2, 3]), counting([2]))).toThrow('[2,3] vs. [2]');
  });

  test('leaves the operands unchanged', () => {
    const x = counting([3]);
    tl.mul(x, x);
    expect(x.array()).toEqual([0, 1, 2]);
  });

  test('is inferred in a graph', () => {
    new tl.Graph().asDefault(() => {
      const x = tl.placeholder('float32', { shape: [null, 1, 3] });
      expect(tl.mul(x, [[1], [2]]).shape).toEqual([null, 2, 3]);
    });
  });
});

describe('integers', () => {
  test('wrap around', () => {
    expect(tl.add(tl.constant([2 ** 31 - 1]), 1).array()).toEqual([INT32_MIN]);
    expect(tl.mul(tl.tensor([200], { dtype: 'uint8' }), 2).array()).toEqual([144]);
    expect(tl.abs(tl.constant([INT32_MIN, -3])).array()).toEqual([INT32_MIN, 3]);
    expect(tl.pow([3n], [41n]).array()).toEqual([BigInt.asIntN(64, 3n ** 41n)]);
  });

  test('divide with the rounding that each op names', () => {
    const [x, y] = [tl.constant([7, -7, 7, -7]), [2, 2, -2, -2]];
    expect(tl.floorDiv(x, y).array()).toEqual([3, -4, -4, 3]);
    expect(tl.floorMod(x, y).array()).toEqual([1, 1, -1, -1]);
    expect(tl.truncateDiv(x, y).array()).toEqual([3, -3, -3, 3]);
    expect(tl.truncateMod(x, y).array()).toEqual([1, -1, 1, -1]);
    expect(tl.div(x, 2).data()).toEqual(Float64Array.of(3.5, -3.5, 3.5, -3.5));
  });

  test('divide the most negative value by -1', () => {
    expect(tl.floorDiv(tl.constant([INT32_MIN]), -1).array()).toEqual([INT32_MIN]);
    expect(tl.truncateDiv([INT64_MIN], -1n).array()).toEqual([INT64_MIN]);
    expect(tl.floorMod([INT64_MIN], -1n).array()).toEqual([0n]);
  });

  test('refuse a zero divisor and a negative power', () => {
    for (const divide of [tl.floorDiv, tl.floorMod, tl.truncateDiv, tl.truncateMod]) {
      expect(() => divide(tl.constant([1, 2]), [1, 0])).toThrow('Integer division by zero');
    }
    expect(() => tl.pow(tl.constant(2), -1)).toThrow('negative integer powers');
  });
});

describe.each(['float16', 'float32', 'float64'] as const)('%s', (dtype) => {
  const of = (...values: number[]) => tl.tensor(values, { dtype });

  test('extremes keep NaN', () => {
    expect(tl.maximum(of(NaN, 1, 3), of(1, NaN, 2)).array()).toEqual([NaN, NaN, 3]);
    expect(tl.minimum(of(NaN, 1, 3), of(1, NaN, 2)).array()).toEqual([NaN, NaN, 2]);
    expect(tl.clipByValue(of(NaN, -5, 1, 5), 0, 2).array()).toEqual([NaN, 0, 1, 2]);
  });

  test('guarded ops give 0 where the plain ones give NaN', () => {
    expect(tl.divideNoNan(of(0, 1), of(0, 2)).array()).toEqual([0, 0.5]);
    expect(tl.multiplyNoNan(of(Infinity, 3), of(0, 2)).array()).toEqual([0, 6]);
    expect(tl.xlogy(of(0, 1), of(0, 0)).array()).toEqual([0, -Infinity]);
  });

  test('rounding, signs and powers', () => {
    expect(tl.round(of(0.5, 1.5, -2.5)).array()).toEqual([0, 2, -2]);
    expect(tl.sign(of(-2, -0, NaN, 3)).array()).toEqual([-1, 0, NaN, 1]);
    expect(tl.pow(of(-2, 3), 3).array()).toEqual([-8, 27]);
    expect(tl.pow(of(4, -Infinity, -1), 0.5).array()).toEqual([2, Infinity, NaN]);
  });

  test('tests of finiteness', () => {
    const x = of(1, NaN, -Infinity);
    expect(tl.isNan(x).array()).toEqual([false, true, false]);
    expect(tl.isInf(x).array()).toEqual([false, false, true]);
    expect(tl.isFinite(x).array()).toEqual([true, false, false]);
  });
});

test('complex numbers multiply and divide', () => {
  expect([...tl.mul(complex(1, 2), complex(3, 4)).data()]).toEqual([-5, 10]);
  expect([...tl.div(complex(-5, 10), complex(3, 4)).data()]).toEqual([1, 2]);
  expect([...tl.squaredDifference(complex(1, 2), complex(0, 0)).data()]).toEqual([5, 0]);
});

test('strings join, compare and are chosen', () => {
  expect(tl.add([['a'], ['b']], ['x', 'y']).array()).toEqual([
    ['ax', 'ay'],
    ['bx', 'by'],
  ]);
  expect(tl.equal(['a', 'b'], 'b').array()).toEqual([false, true]);
  expect(tl.where([true, false], 'yes', 'no').array()).toEqual(['yes', 'no']);
});

test('bools combine', () => {
  expect(tl.logicalAnd([true, true], [true, false]).array()).toEqual([true, false]);
  expect(tl.logicalOr([false, true], tl.logicalNot(true)).array()).toEqual([false, true]);
});

test('addN sums a list that repeats a tensor', () => {
  const x = counting([3]);
  expect(tl.addN([x, x, x]).array()).toEqual([0, 3, 6]);
});

test('Equal can call tensors of unlike shapes unequal', () => {
  const args = { x: [1, 2], y: [1, 2, 3], incompatible_shape_error: false };
  expect(tl.rawOps.Equal(args).array()).toBe(false);
  expect(tl.rawOps.NotEqual(args).array()).toBe(true);
});

describe('cast', () => {
  test('rounds toward zero, and wraps', () => {
    expect(tl.cast([1.8, -1.8], 'int32').array()).toEqual([1, -1]);
    expect(tl.cast([2 ** 24 + 1], 'float64').array()).toEqual([2 ** 24 + 1]);
    expect(tl.cast([300, -1], 'uint8').array()).toEqual([44, 255]);
    expect(tl.cast([0, 0.5, NaN], 'bool').array()).toEqual([false, true, true]);
  });

  test('can truncate instead of rounding', () => {
    expect(tl.cast([1.9999, NaN], 'bfloat16').array()).toEqual([2, NaN]);
    expect(tl.cast([1.9999, NaN], 'bfloat16', { truncate: true }).array()).toEqual([
      2 - 2 ** -7,
      NaN,
    ]);
  });

  test('refuses strings', () => {
    expect(() => tl.cast(['1'], 'int32')).toThrow('string to int32');
  });
});
