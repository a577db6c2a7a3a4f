import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';

beforeAll(() => tl.init());

const NUMBERS = ['float16', 'bfloat16', 'float32', 'float64', 'int8', 'int16', 'int32'] as const;

test.each<[tl.DType, tl.PlainValue]>([
  ...NUMBERS.map((dtype): [tl.DType, number] => [dtype, -3]),
  ['uint8', 255],
  ['uint16', 65535],
  ['uint32', 2 ** 32 - 1],
  ['int64', 7n],
  ['uint64', 2n ** 64n - 1n],
  ['bool', false],
  ['string', 'état'],
  ['complex64', { re: 1, im: -2 }],
  ['complex128', { re: 0.1, im: 0 }],
])('item() gives the one %s of any rank', (dtype, value) => {
  for (const nested of [value, [value], [[[value]]]]) {
    using variable = tl.variable(nested, { dtype });
    expect([tl.tensor(nested, { dtype }).item(), variable.item()]).toEqual([value, value]);
  }
});

test('sparse rows are read as the dense tensor', () => {
  const rows = new tl.IndexedSlices([1, 2], [1, 1], [3]);
  expect([rows.array(), rows.data()]).toEqual([[0, 3, 0], Float32Array.of(0, 3, 0)]);
  expect(new tl.IndexedSlices([1, 2], [0, 0], [1]).item()).toBe(3);
});

test('item() refuses any other number of elements', () => {
  expect(() => tl.ones([1, 2]).item()).toThrow(invalid('has shape [1,2]'));
  expect(() => tl.variable(tl.ones([0])).item()).toThrow(invalid('has shape [0]'));
});

test('item() refuses what array() does', () => {
  const disposed = tl.tensor(1);
  disposed.dispose();
  expect(() => disposed.item()).toThrow(refusal('FAILED_PRECONDITION', 'disposed'));
  const symbolic = new tl.Graph().asDefault(() => tl.placeholder('float32'));
  expect(() => symbolic.item()).toThrow(refusal('FAILED_PRECONDITION', 'Session.run()'));
  const variable = tl.variable(1);
  expect(tl.trace(() => variable.item())).toThrow('into JavaScript');
});
