// The accuracy of the vectorised float32 functions, and activations and softmax.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { range } from '../support/indexing.js';

beforeAll(() => tl.init());

const SMALLEST_NORMAL = 2 ** -126;
const numbers = (tensor: tl.Tensor) => [...tensor.data()] as number[];
const closeTo = (values: number[]) => values.map((value) => expect.closeTo(value, 5) as unknown);

/** Floats of every exponent and both signs, more of them near 1, and the special values. */
function samples(): Float32Array {
  const spread = new Float32Array(Uint32Array.from(range(40_000), (i) => i * 107_377).buffer);
  const near = range(20_000).map((i) => ((i - 10_000) / 950) ** 2 * Math.sign(i - 10_000));
  return Float32Array.from([...spread, ...near, 0, -0, 1, -1, Infinity, -Infinity, NaN, 2 ** -149]);
}

/** In units in the last place of a float32. */
function errorOf(actual: number, exact: number): number {
  const rounded = Math.fround(exact);
  if (Object.is(actual, rounded)) return 0;
  if (!Number.isFinite(rounded) || !Number.isFinite(actual) || exact === 0) return Infinity;
  const binade = 2 ** Math.floor(Math.log2(Math.max(Math.abs(exact), SMALLEST_NORMAL)));
  return Math.abs(actual - exact) / (binade * 2 ** -23);
}

// The float64 kernels call the C library, so they are an independent reference.
test.each([
  ['exp', 2, 0],
  ['expm1', 2, 0],
  ['log', 2, 0],
  ['log1p', 3, 0],
  ['tanh', 3, 0],
  ['sin', 2, 0],
  ['cos', 2, 0],
  ['tan', 4, 0],
  ['erf', 6, 0],
  ['elu', 2, 0],
  ['softplus', 4, 0],
  // As in TensorFlow, these give 0 for a denormal result.
  ['sigmoid', 3, 1.001 * SMALLEST_NORMAL],
  ['erfc', 8, SMALLEST_NORMAL],
] as const)('%s is within %i units in the last place', (name, bound, flushedBelow) => {
  const x = tl.tensor(samples());
  const actual = numbers(tl[name](x));
  const exact = numbers(tl[name](tl.cast(x, 'float64')));
  const wrong = numbers(x).filter(
    (_, i) => errorOf(actual[i], exact[i]) > bound && !(actual[i] === 0 && exact[i] < flushedBelow),
  );
  expect(wrong.slice(0, 5)).toEqual([]);
});

describe.each(['float32', 'float64'] as const)('%s', (dtype) => {
  test('activations', () => {
    const x = tl.tensor([-1, 0, 3, 7], { dtype });
    expect(numbers(tl.relu(x))).toEqual([0, 0, 3, 7]);
    expect(numbers(tl.relu6(x))).toEqual([0, 0, 3, 6]);
    expect(numbers(tl.leakyRelu(x, { alpha: 0.5 }))).toEqual([-0.5, 0, 3, 7]);
    expect(numbers(tl.softsign(x))).toEqual([-0.5, 0, 0.75, 0.875]);
    expect(numbers(tl.elu(x))).toEqual(closeTo([-0.632121, 0, 3, 7]));
    expect(numbers(tl.selu(x))).toEqual(closeTo([-1.111331, 0, 3.152103, 7.354907]));
    expect(numbers(tl.softplus(x))).toEqual(closeTo([0.313262, 0.693147, 3.048587, 7.000911]));
    expect(numbers(tl.sigmoid(x))).toEqual(closeTo([0.268941, 0.5, 0.952574, 0.999089]));
  });

  test.each([1, 2, 11, 13, 1003])('softmax over %i classes', (classes) => {
    const rows = range(6).map((row) => range(classes).map((i) => ((i * 5 + row) % 7) / 2));
    const logs = rows.flatMap((row) => {
      const total = row.reduce((sum, value) => sum + Math.exp(value), 0);
      return row.map((value) => value - Math.log(total));
    });
    const logits = tl.add(tl.tensor(rows, { dtype }), 1000);
    expect(numbers(tl.logSoftmax(logits))).toEqual(closeTo(logs));
    expect(numbers(tl.softmax(logits))).toEqual(closeTo(logs.map(Math.exp)));
  });

  test('softmax with masked and invalid logits', () => {
    const logits = tl.tensor(
      [
        [-Infinity, 0],
        [NaN, 0],
        [Infinity, 0],
        [-1e9, 0],
        [0, NaN],
      ],
      { dtype },
    );
    expect(numbers(tl.softmax(logits))).toEqual([0, 1, NaN, NaN, NaN, NaN, 0, 1, NaN, NaN]);
  });
});

test('softmax along another axis', () => {
  const logits = tl.tensor([
    [100, 0],
    [100, Math.log(3)],
  ]);
  const expected = [0.5, 0.25, 0.5, 0.75];
  expect(numbers(tl.softmax(logits, { axis: 0 }))).toEqual(closeTo(expected));
  expect(numbers(tl.logSoftmax(logits, { axis: 0 }))).toEqual(closeTo(expected.map(Math.log)));
});

test('biasAdd finds the channels in either format', () => {
  const value = tl.tensor(range(4), { shape: [1, 2, 2] });
  expect(numbers(tl.biasAdd(value, [10, 20]))).toEqual([10, 21, 12, 23]);
  expect(numbers(tl.biasAdd(value, [10, 20], { dataFormat: 'NCHW' }))).toEqual([10, 11, 22, 23]);
  expect(() => tl.biasAdd(value, [1, 2, 3])).toThrow(/biases.*3 and 2/);
});
