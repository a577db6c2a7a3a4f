// A tensor where JavaScript wants a number, a string or JSON.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';

beforeAll(() => tl.init());

/** What JavaScript allows and TypeScript does not. */
const asNumber = (tensor: tl.Tensor) => tensor as unknown as number;

test.each(['float16', 'float32', 'float64', 'uint8', 'int32', 'int64'] as const)(
  'one %s is its value',
  (dtype) => {
    for (const value of [3, [[3]]]) {
      const x = asNumber(tl.tensor(value, { dtype }));
      expect([x > 2, x < 3, x + 1, 2 * x, Number(x), Math.max(x, 1)]).toEqual([
        true,
        false,
        4,
        6,
        3,
        3,
      ]);
    }
  },
);

test('two tensors compare by value', () => {
  expect(tl.tensor(10) > tl.tensor(9)).toBe(true);
  expect(Number(tl.less(2, 1))).toBe(0);
});

test('a 64-bit integer keeps every digit', () => {
  const x = tl.tensor(2n ** 53n + 1n) as unknown as bigint;
  expect([x > 2n ** 53n, BigInt(x)]).toEqual([true, 2n ** 53n + 1n]);
});

test('any other tensor throws, and still prints', () => {
  for (const value of [[1, 2], [], '3', { re: 1, im: 2 }]) {
    const x = tl.tensor(value);
    expect(() => asNumber(x) > 2).toThrow(invalid('array()'));
    expect(() => asNumber(x) + 2).toThrow(invalid('String()'));
    expect([`${x}`, String(x)]).toEqual([x.toString(), x.toString()]);
  }
  using graph = new tl.Graph();
  const symbolic = graph.asDefault(() => tl.constant(3));
  expect(() => Number(symbolic)).toThrow(refusal('FAILED_PRECONDITION', 'Session.run()'));
  const disposed = tl.tensor(3);
  disposed.dispose();
  expect(() => Number(disposed)).toThrow(refusal('FAILED_PRECONDITION', 'disposed'));
});

test('a traced function cannot branch on its argument', () => {
  const relu = tl.trace((x: tl.Tensor) => (asNumber(x) > 0 ? x : tl.zerosLike(x)));
  expect(() => relu(tl.tensor(1))).toThrow(refusal('FAILED_PRECONDITION', 'symbolic'));
});

test('JSON has the elements', () => {
  const values = [[[1, NaN]], [7n, 2n ** 53n + 1n], 'a', true, { re: 1, im: -Infinity }];
  expect(JSON.parse(JSON.stringify(values.map((value) => tl.tensor(value))))).toEqual([
    [[1, 'NaN']],
    [7, '9007199254740993'],
    'a',
    true,
    { re: 1, im: '-Infinity' },
  ]);
});

test("JSON has a variable's elements too", () => {
  using weights = tl.variable([1, NaN]);
  expect(JSON.stringify({ weights })).toBe('{"weights":[1,"NaN"]}');
});
