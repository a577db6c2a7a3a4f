// A loop or a conditional runs once, and keeps for its gradient no more than that needs.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { derivative, iterate, repeat, type Fn } from '../support/control-flow.js';
import { expectNear, MODES } from '../support/training.js';

beforeAll(() => tl.init());

const ifPositive = (fn: Fn, x: tl.Tensor) =>
  tl.cond(
    tl.greater(tl.reduceSum(x), 0),
    () => fn(x),
    () => x,
  );
const noisy: Fn = (y) => tl.mul(y, tl.random.uniform([40]));

const callsOf = (op: string, { nodes }: tl.Profile) =>
  nodes.reduce((sum, node) => sum + (node.op === op ? node.calls : 0), 0);

describe.each(MODES)('%s', (_, prepare) => {
  test.each<[string, Fn]>([
    ['a loop', (x) => repeat(3, noisy, x)],
    ['a conditional', (x) => ifPositive(noisy, x)],
    [
      'dropout in all three',
      (x) => repeat(2, (y) => ifPositive((z) => repeat(1, (v) => tl.dropout(v, 0.25), z), y), x),
    ],
  ])('the gradient sees the draws of %s', (_, fn) => {
    const run = prepare((x) => tl.valueAndGrads(() => fn(x), [x]));
    const [first, second] = [0, 1].map(() => run(tl.ones([40])));
    for (const { value, grads } of [first, second]) {
      expectNear(grads[0] as tl.Tensor, value.array() as number[]);
    }
    expect(first.value.array()).not.toEqual(second.value.array());
  });

  test('an update happens once, and the gradient sees what the variable held', () => {
    using factor = tl.variable(1);
    const step: Fn = (y) => (factor.assignAdd(1), tl.mul(y, tl.square(factor)));
    const run = prepare((x) => {
      const product = () => tl.mul(repeat(2, step, x), ifPositive(step, tl.abs(x)));
      return tl.valueAndGrads(product, [x, factor]).grads as tl.Tensor[];
    });
    // x² (2 · 3 · 4)², and each read of the variable has its share.
    expect(run(tl.tensor(1)).map((each) => each.array())).toEqual([1152, 576 + 384 + 288]);
    expect(factor.array()).toBe(4);
  });

  test('so it does if the condition updates it, or something later', () => {
    using factor = tl.variable(1);
    using other = tl.variable(5);
    const fn: Fn = (x) => {
      const goesOn = () => (factor.assignAdd(1), tl.less(factor, 4));
      const [y] = tl.whileLoop(goesOn, (y) => [tl.mul(tl.mul(y, factor), other)], [x]);
      other.assign(0);
      return y;
    };
    expect(prepare(derivative(fn))(tl.tensor(1)).array()).toBe(2 * 5 * 3 * 5);
    expect(factor.array()).toBe(4);
  });

  test('a variable that is gathered and updated has a sparse gradient', () => {
    using table = tl.variable([1, 2, 3]);
    const step = (y: tl.Tensor, i: tl.Tensor) => {
      table.assignAdd([1, 1, 1]);
      return tl.mul(
        y,
        ifPositive(() => tl.gather(table, i), y),
      );
    };
    const run = prepare((x) => tl.valueAndGrads(() => iterate(2, step, x), [table]).grads[0]!);
    const slope = run(tl.tensor(1));
    expect(slope).toBeInstanceOf(tl.IndexedSlices);
    expect([tl.convertToTensor(slope).array(), table.array()]).toEqual([
      [4, 2, 0],
      [3, 4, 5],
    ]);
  });

  test('a custom gradient in a loop serves each gradient that is asked for', () => {
    const steep = tl.customGradient((x: tl.Tensor) => {
      const value = tl.square(x);
      return { value, gradient: (upstream: tl.Tensor) => tl.mul(upstream, value) };
    });
    const run = prepare((x) => {
      using tape = new tl.GradientTape({ persistent: true });
      const y = tape.record(() => (tape.watch(x), repeat(2, (y) => ifPositive(steep, y), x)));
      return tl.stack([0, 1, 2].map(() => tape.gradient(y, x) as tl.Tensor));
    });
    expect(run(tl.tensor(2)).array()).toEqual([64, 64, 64]);
  });

  test('a tape that saw the loop before it had a gradient differentiates that too', () => {
    const run = prepare((x) => {
      using outer = new tl.GradientTape();
      using inner = new tl.GradientTape();
      const slope = outer.record(() => {
        outer.watch(x);
        const y = inner.record(() => (inner.watch(x), repeat(2, tl.square, x)));
        // This makes it take note of the nodes so far.
        outer.watch(x);
        return inner.gradient(y, x) as tl.Tensor;
      });
      return outer.gradient(slope, x) as tl.Tensor;
    });
    expect(run(tl.tensor(2)).array()).toBe(12 * 2 * 2);
  });
});

describe('in a graph', () => {
  function build(fn: Fn) {
    const graph = new tl.Graph();
    const x = graph.asDefault(() => tl.placeholder('float32', { name: 'x', shape: [40] }));
    const y = graph.asDefault(() => fn(x));
    const session = new tl.Session(graph);
    const run = (...fetches: tl.Tensor[]) => session.run(fetches, { x: tl.ones([40]) });
    return { graph, y, run, slope: () => tl.gradients(y, x)[0] as tl.Tensor };
  }

  test('several gradients see the same draws, and a seeded sequence goes on', () => {
    const seeded: Fn = (x) => repeat(2, (y) => tl.mul(y, tl.random.uniform([40], { seed: 1 })), x);
    const [plain, { y, run, slope }] = [build(seeded), build(seeded)];
    expect(run(y)[0].array()).toEqual(plain.run(plain.y)[0].array());
    const results = run(y, slope(), slope());
    const next = plain.run(plain.y)[0].array() as number[];
    for (const result of results) expectNear(result, next);
  });

  test('a gradient can wait for its loop', () => {
    const { graph, y, run, slope } = build((x) => repeat(2, tl.square, x));
    const waiting = graph.asDefault(() => tl.controlDependencies([y.op], slope));
    expectNear(run(waiting)[0], Array(40).fill(4));
  });

  test('a run keeps values only for the gradients that it fetches', async () => {
    const { y, run, slope } = build((x) => ifPositive((x) => repeat(5, tl.sin, x), x));
    const [first, second] = [slope(), slope()];
    const calls = async (op: string, ...fetches: tl.Tensor[]) =>
      callsOf(op, await tl.profile(() => run(...fetches)));
    expect(await calls('TensorListPushBack', y)).toBe(0);
    expect(await calls('TensorListPushBack', y, first)).toBe(5);
    expect(await calls('TensorListPushBack', second)).toBe(5);
    expect(await calls('Sin', y, first, second)).toBe(5);
  });

  test('what is the same in every iteration is kept once', async () => {
    using w = tl.variable(2);
    using count = tl.variable(0);
    const step: Fn = (y) => (count.assignAdd(1), tl.mul(y, tl.square(w)));
    const { run, slope } = build((x) => repeat(3, step, x));
    const gradient = slope();
    const profile = await tl.profile(() => run(gradient));
    expectNear(profile.result[0], Array(40).fill(64));
    expect([callsOf('TensorListPushBack', profile), count.array()]).toEqual([0, 3]);
  });

  test('reading a list in a loop makes no list in each iteration', async () => {
    const { run, slope } = build((tensor) => {
      const input_handle = tl.rawOps.TensorListFromTensor({ tensor, element_shape: -1 });
      const item = (index: tl.Tensor) =>
        tl.rawOps.TensorListGetItem({
          input_handle,
          index,
          element_shape: -1,
          element_dtype: 'float32',
        });
      return iterate(40, (y, i) => tl.add(y, tl.mul(item(i), item(tl.sub(39, i)))), tl.zeros([]));
    });
    const gradient = slope();
    const profile = await tl.profile(() => run(gradient));
    expectNear(profile.result[0], Array(40).fill(2));
    expect(callsOf('TensorListReserve', profile)).toBe(0);
  });
});
