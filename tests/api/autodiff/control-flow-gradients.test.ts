// The gradients of loops and conditionals in a graph, against eager ones and finite differences.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { derivative, iterate, repeat, type Fn } from '../support/control-flow.js';
import { expectNear, wave } from '../support/training.js';

const dtype = 'float64';
const element = { element_dtype: dtype } as const;

beforeAll(() => tl.init());

const byTurns = (i: tl.Tensor, even: () => tl.Tensor, odd: () => tl.Tensor) =>
  tl.cond(tl.equal(tl.floorMod(i, 2), 0), even, odd);
const listOf = (tensor: tl.Tensor) =>
  tl.rawOps.TensorListFromTensor({ tensor, element_shape: [2] });
const itemOf = (input_handle: tl.Tensor, index: tl.Operand) =>
  tl.rawOps.TensorListGetItem({ input_handle, index, element_shape: [2], ...element });
const withItem = (input_handle: tl.Tensor, index: tl.Tensor, item: tl.Tensor) =>
  tl.rawOps.TensorListSetItem({ input_handle, index, item });
const stacked = (input_handle: tl.Tensor) =>
  tl.rawOps.TensorListStack({ input_handle, element_shape: [2], ...element });

// Of a matrix with three rows and two columns.
const PROGRAMS: Record<string, Fn> = {
  'a loop': (x) => repeat(3, (y) => tl.sin(tl.mul(y, x)), x),
  'a loop that never runs': (x) => repeat(0, (y) => tl.mul(y, tl.exp(x)), tl.sin(x)),
  'a loop that computes the same value each time': (x) =>
    repeat(3, (y) => tl.mul(tl.sin(y), tl.cos(tl.reduceSum(x, { axis: 0 }))), x),
  'nested loops': (x) =>
    iterate(3, (y, i) => repeat(i, (z) => tl.sin(tl.add(tl.mul(z, tl.cos(x)), y)), y), x),
  'a loop that takes the gradient of another': (x) =>
    repeat(
      2,
      derivative((y) => repeat(2, (z) => tl.sin(tl.mul(z, x)), y)),
      tl.cos(x),
    ),
  'a conditional in a loop': (x) =>
    iterate(
      3,
      (y, i) =>
        byTurns(
          i,
          () => tl.tanh(tl.mul(y, tl.sin(x))),
          () => tl.exp(y),
        ),
      x,
    ),
  'a loop in a conditional in a loop': (x) =>
    iterate(
      3,
      (y, i) =>
        byTurns(
          i,
          () => repeat(2, (z) => tl.sin(tl.mul(z, x)), y),
          () => y,
        ),
      x,
    ),
  'nested conditionals': (x) =>
    byTurns(
      tl.size(x),
      () =>
        tl.sin(
          tl.cond(
            tl.less(tl.reduceMax(x), 0),
            () => tl.exp(x),
            () => tl.sin(tl.cos(x)),
          ),
        ),
      () => tl.cos(tl.square(x)),
    ),
  'lists that are read twice and written': (x) => {
    const rows = listOf(x);
    const step = (list: tl.Tensor, i: tl.Tensor) =>
      withItem(list, i, tl.sin(tl.mul(itemOf(rows, i), itemOf(rows, 0))));
    const empty = tl.rawOps.TensorListReserve({ element_shape: [2], num_elements: 3, ...element });
    return stacked(iterate(3, step, empty));
  },
  'a list that is read and written': (x) => {
    const step = (list: tl.Tensor, i: tl.Tensor) =>
      withItem(list, tl.add(i, 1), tl.sin(tl.mul(itemOf(list, i), itemOf(list, tl.add(i, 1)))));
    return stacked(iterate(2, step, listOf(x)));
  },
};

const valuesOf = (x: tl.Tensor) => [...x.data()] as number[];

function finiteDifferences(fn: Fn, x: tl.Tensor): number[] {
  const at = (index: number, step: number) => {
    const moved = valuesOf(x).map((value, i) => (i === index ? value + step : value));
    return tl.reduceSum(fn(tl.tensor(moved, { shape: [3, 2], dtype }))).array() as number;
  };
  return valuesOf(x).map((_, index) => (at(index, 1e-6) - at(index, -1e-6)) / 2e-6);
}

describe.each(Object.entries(PROGRAMS))('%s', (_, fn) => {
  const all = (x: tl.Tensor) => [fn(x), derivative(fn)(x), derivative(derivative(fn))(x)];
  const inputSignature = [{ name: 'x', dtype, shape: [null, 2] }] as const;
  let x: tl.Tensor;
  let expected: number[][];

  beforeAll(() => {
    x = wave([3, 2], 1, dtype);
    expected = all(x).map(valuesOf);
  });

  function check(actual: tl.Tensor[]) {
    expect(actual.length).toBe(3);
    actual.forEach((each, order) => expectNear(each, expected[order], 1e-12));
  }

  test('under trace', () => {
    const actual = tl.trace(all)(x);
    check(actual);
    expectNear(actual[1], finiteDifferences(fn, x));
    expectNear(actual[2], finiteDifferences(derivative(fn), x));
  });

  test('with an unknown size, and inside another trace', () => {
    const traced = tl.trace(all, { inputSignature });
    check(traced(x));
    check(tl.trace((x: tl.Tensor) => traced(x))(x));
  });

  test('in an imported graph that has run, asked twice, and exported again', () => {
    using traced = tl.trace((x: tl.Tensor) => tl.identity(fn(x), { name: 'y' }), {
      inputSignature,
    });
    using graph = tl.Graph.fromGraphDef(traced.graphFor(x).toGraphDef());
    using session = new tl.Session(graph);
    const [input, y] = [graph.tensor('x'), graph.tensor('y')];
    expectNear(session.run(y, { x }), expected[0], 1e-12);
    const slopeOf = (of: tl.Tensor) => tl.gradients(of, input)[0] as tl.Tensor;
    const [first, again] = [slopeOf(y), slopeOf(y)];
    const second = slopeOf(first);
    check(session.run([y, first, second], { x }));
    using copy = tl.Graph.fromGraphDef(graph.toGraphDef());
    using other = new tl.Session(copy);
    check(other.run([y.name, again.name, second.name], { x }));
  });
});
