// What recorded values cannot show of the math gradients: their form, their cost, and higher orders.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

beforeAll(() => tl.init());

const vector = (...values: number[]) => tl.tensor(values, { dtype: 'float64' });

function gradientOf(f: (x: tl.Tensor) => tl.Tensor, x: tl.Tensor): tl.Gradient {
  using tape = new tl.GradientTape();
  tape.watch(x);
  return tape.gradient(
    tape.record(() => f(x)),
    x,
  );
}

test.each<[string, (x: tl.Tensor) => tl.Tensor, number]>([
  ['mul', (x) => tl.mul(3, x), 3],
  ['div', (x) => tl.div(x, 4), 0.25],
  ['sub', (x) => tl.sub(1, x), -1],
  ['negative', (x) => tl.negative(x), -1],
  ['addN', (x) => tl.addN([x, x]), 2],
  ['cast', (x) => tl.cast(x, 'float32'), 1],
])('%s keeps a gradient sparse', (_name, f, slope) => {
  const gradient = gradientOf((x) => tl.gather(f(x), [1, 1]), vector(1, 2, 3));
  expect(gradient).toBeInstanceOf(tl.IndexedSlices);
  expect(tl.convertToTensor(gradient!).array()).toEqual([0, 2 * slope, 0]);
});

test('what is broadcast over the rows of a sparse gradient gets their sum', () => {
  const table = tl.reshape(vector(1, 2, 3, 4, 5, 6), [3, 2]);
  const through = (op: typeof tl.add, x: tl.Tensor) =>
    (gradientOf((x) => tl.gather(op(table, x), [2, 0, 2]), x) as tl.Tensor).array();
  expect(through(tl.mul, vector(2).slice('0'))).toBe(25);
  expect(through(tl.add, vector(0, 0))).toEqual([3, 3]);
  expect(through(tl.add, tl.reshape(vector(0, 0, 0), [3, 1]))).toEqual([[2], [0], [4]]);
});

test('a dense layer with an unknown batch size needs no shape arithmetic', () => {
  using graph = new tl.Graph();
  graph.asDefault(() => {
    const [x, w, b] = [[null, 4], [4, 3], [3]].map((shape) => tl.placeholder('float32', { shape }));
    tl.gradients(tl.tanh(tl.mul(tl.add(tl.matmul(x, w), b), 2)), [w, b]);
  });
  const added = graph.operations.filter(
    (op) => op.name.startsWith('gradients/') && op.type !== 'Const',
  );
  expect(added.map((op) => op.type)).toEqual(['OnesLike', 'TanhGrad', 'Mul', 'Sum', 'MatMul']);
});

test.each<[string, (x: tl.Tensor) => tl.Tensor]>([
  ['tanh', tl.tanh],
  ['sigmoid', tl.sigmoid],
  ['sqrt', tl.sqrt],
  ['rsqrt', tl.rsqrt],
  ['reciprocal', tl.reciprocal],
  ['lgamma', tl.lgamma],
  ['a power', (x) => tl.pow(x, x)],
  ['a product', (x) => tl.reduceProd(x)],
  ['a log-sum-exp', (x) => tl.reduceLogSumExp(x)],
  ['a determinant', (x) => tl.linalg.det(tl.reshape(x, [2, 2]))],
  ['a remainder', (x) => tl.square(tl.truncateMod(-7, x))],
  ['a cropped spectrum', (x) => tl.abs(tl.signal.rfft(x, { fftLength: 3 }))],
])('two derivatives of %s agree with finite differences', (_name, f) => {
  const [x, direction, step] = [vector(0.3, 1.1, 0.8, 2.2), vector(1, -2, 0.5, 3), 1e-6];
  const value = (at: tl.Tensor) => tl.reduceSum(f(at));
  const slope = (g: typeof value) => (at: tl.Tensor) =>
    tl.reduceSum(tl.mul(gradientOf(g, at)!, direction));
  for (const g of [value, slope(value)]) {
    const [after, before] = [step, -step].map(
      (h) => g(tl.add(x, tl.mul(direction, h))).array() as number,
    );
    expect(slope(g)(x).array()).toBeCloseTo((after - before) / (2 * step), 5);
  }
});
