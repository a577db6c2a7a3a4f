// cond and whileLoop, and their gradients.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { derivative, repeat, type Fn } from '../support/control-flow.js';
import { invalid } from '../support/errors.js';
import { MODES } from '../support/training.js';

beforeAll(() => tl.init());

describe.each(MODES)('%s', (_, prepare) => {
  test('only one branch runs', () => {
    using count = tl.variable(0);
    const run = prepare((x) =>
      tl.cond(
        tl.greater(x, 0),
        () => (count.assignAdd(1), { y: tl.sqrt(x) }),
        () => ({ y: x }),
      ),
    );
    expect([4, -4, 9].map((x) => run(tl.tensor(x)).y.array())).toEqual([2, -4, 3]);
    expect(count.array()).toBe(2);
  });

  test('a loop runs as often as its data says, with its effects', () => {
    using total = tl.variable(0);
    const run = prepare((n) => repeat(n, (y) => (total.assignAdd(y), tl.mul(y, 2)), tl.ones([])));
    expect([3, 0].map((n) => run(tl.constant(n)).array())).toEqual([8, 1]);
    expect(total.array()).toBe(7);
  });

  test('a loop variable can grow', () => {
    const grow = prepare((x) =>
      tl.whileLoop(
        (y) => tl.less(tl.size(y), 4),
        (y) => [tl.concat([y, y], 0)],
        [x],
        { shapeInvariants: [[null]] },
      ),
    );
    expect(grow(tl.tensor([7]))[0].array()).toEqual([7, 7, 7, 7]);
  });

  test('both have first and second derivatives', () => {
    const cube: Fn = (x) => repeat(2, (y) => tl.mul(y, x), x);
    const fn: Fn = (x) =>
      tl.cond(
        tl.greater(x, 0),
        () => cube(x),
        () => tl.square(x),
      );
    const all = prepare((x) => tl.stack([fn(x), derivative(fn)(x), derivative(derivative(fn))(x)]));
    expect(all(tl.tensor(2)).array()).toEqual([8, 12, 12]);
    expect(all(tl.tensor(-3)).array()).toEqual([9, -6, 2]);
  });

  test('gathers in a loop give a sparse gradient, which is differentiable too', () => {
    using table = tl.variable([[1], [2], [3]]);
    const slopeOf = (fn: () => tl.Tensor) =>
      tl.valueAndGrads(fn, [table]).grads[0] ?? tl.zerosLike(table);
    const run = prepare((n) => {
      const add = (i: tl.Tensor, y: tl.Tensor) => [
        tl.add(i, 1),
        tl.add(y, tl.pow(tl.gather(table, tl.floorMod(i, 2)), 3)),
      ];
      const sum = () => tl.whileLoop((i) => tl.less(i, n), add, [0, tl.zeros([1])])[1];
      return [slopeOf(sum), slopeOf(() => tl.convertToTensor(slopeOf(sum)))];
    });
    const flat = (each: tl.Operand) => [...tl.convertToTensor(each).data()];
    expect(run(tl.constant(3))[0]).toBeInstanceOf(tl.IndexedSlices);
    expect(run(tl.constant(3)).map(flat)).toEqual([
      [6, 12, 0],
      [12, 12, 0],
    ]);
    expect(run(tl.constant(0)).flatMap(flat)).toEqual([0, 0, 0, 0, 0, 0]);
  });

  test('bad predicates and bodies are refused', () => {
    expect(
      prepare(() =>
        tl.cond(
          [true],
          () => 1,
          () => 2,
        ),
      ),
    ).toThrow(invalid('bool scalar'));
    expect(
      prepare(() =>
        tl.whileLoop(
          () => true,
          (i) => [i, i] as never,
          [0],
        ),
      ),
    ).toThrow(invalid('differ'));
  });
});

test('in a graph, branches must agree and a loop variable keeps its shape', () => {
  const branch = tl.trace((p: tl.Tensor) =>
    tl.cond(
      p,
      () => tl.tensor(1),
      () => tl.constant(1),
    ),
  );
  expect(() => branch(tl.tensor(true))).toThrow(invalid('float32 in one branch'));
  const grow = tl.trace((x: tl.Tensor) => repeat(2, (y) => tl.concat([y, y], 0), x));
  expect(() => grow(tl.ones([1]))).toThrow(invalid('Loop variable 1'));
});

test('a traced loop and its gradient survive a GraphDef', () => {
  using slope = tl.trace((x: tl.Tensor) =>
    tl.identity(derivative((x) => repeat(2, tl.square, x))(x), { name: 'slope' }),
  );
  using graph = tl.Graph.fromGraphDef(slope.graphFor(tl.tensor(0)).toGraphDef());
  using session = new tl.Session(graph);
  expect(session.run('slope', { args_0: 2 }).array()).toBe(32);
});

test.each([
  [
    [3, 2],
    [3, 2],
  ],
  [
    [null, 2],
    [0, 2],
  ],
  [null, []],
])('FakeParam declared as %j has shape %j', (shape, expected) => {
  expect(tl.rawOps.FakeParam({ dtype: 'float32', shape }).shape).toEqual(expected);
});
