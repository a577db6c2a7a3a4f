// Optimizer ops, optimizers, schedules and clipping.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { range } from '../support/indexing.js';
import { expectNear, MODES, readCases, wave } from '../support/training.js';

beforeAll(() => tl.init());

const ints = (values: number[]) => tl.tensor(values, { dtype: 'int32' });

describe('optimizer ops', () => {
  type Case = { op: string; attrs: Record<string, boolean>; variables: number[][] };
  const TOLERANCES = { float32: 1e-6, float64: 1e-6, float16: 5e-3 };

  function applyOnce({ op, attrs }: Case, dtype: tl.DType, indices = [2, 0, 2]) {
    const args: Record<string, tl.Operand> = { ...attrs };
    const reads: (() => tl.Tensor)[] = [];
    tl.opDef(op).inputArg.forEach(({ name, type }, i) => {
      if (type === 'resource') {
        const resource = (args[name] = tl.rawOps.VarHandleOp({ dtype, shape: [3, 5] }));
        tl.rawOps.AssignVariableOp({ resource, value: tl.add(wave([3, 5], i, dtype), i ** 4) });
        reads.push(() => tl.rawOps.ReadVariableOp({ resource, dtype }));
      } else if (name === 'indices') args[name] = indices;
      else args[name] = /grad|delta/.test(name) ? wave([3, 5], i, dtype) : 1 / (i + 1);
    });
    tl.rawOps[op](args);
    return reads.map((read) => read());
  }

  test.each(readCases<Case>('optimizer-ops'))('$op with $attrs', (each) => {
    for (const [dtype, tolerance] of Object.entries(TOLERANCES)) {
      const results = applyOnce(each, dtype as tl.DType);
      each.variables.forEach((expected, i) => expectNear(results[i], expected, tolerance));
    }
    if (!each.op.includes('Sparse')) return;
    expect(() => applyOnce(each, 'float32', [0, 1, 3])).toThrow('indices[2] = 3 is not in [0, 3)');
    expect(() => applyOnce(each, 'float32', [0, 1])).toThrow('grad must have shape [2,5]');
  });

  test('a reference variable is updated and passed on', () => {
    using graph = new tl.Graph();
    const [assign, update] = graph.asDefault(() => {
      const ref = tl.rawOps.VariableV2({ shape: [2], dtype: 'float32' });
      const step = tl.rawOps.ApplyGradientDescent({ var: ref, alpha: 0.5, delta: [2, 6] });
      return [tl.rawOps.Assign({ ref, value: [1, 2] }), step];
    });
    using session = new tl.Session(graph);
    session.run(assign);
    expect(session.run(update).array()).toEqual([0, -1]);
  });
});

describe.each(MODES)('%s', (_, prepare) => {
  type Case = { name: 'Adam'; options: object; lazy: number[][]; dense: number[][] };

  describe.each(readCases<Case>('optimizers'))(
    '$name with $options',
    ({ name, options, lazy, dense }) => {
      test.each([
        ['sparse', {}, dense],
        ['lazy', { lazy: true }, lazy],
        ['dense', {}, dense],
      ])('follows TensorFlow for 20 %s steps', (kind, extra, expected) => {
        using optimizer = new tl.optimizers[name]({ ...options, ...extra });
        const [table, vector] = [tl.variable(wave([6, 5], 0)), tl.variable(wave([5], 1))];
        const rows = (ids: tl.Tensor) =>
          kind === 'dense' ? tl.matmul(tl.oneHot(ids, 6), table) : tl.gather(table, ids);
        const loss = (ids: tl.Tensor) => tl.reduceSum(tl.square(tl.sub(rows(ids), vector)));
        const step = prepare((ids) => optimizer.minimize(() => loss(ids), [table, vector]));
        for (const i of range(20)) step(ints([i % 5, (i * 3) % 4, i % 5]));
        // Keras takes 1 - beta2 in double precision, and the op in single: a step differs by 6e-6 of it.
        expectNear(table, expected[0], 1e-5);
        expectNear(vector, expected[1], 1e-5);
        expect(optimizer.iterations.array()).toBe(20n);
      });

      test.each([false, true])('changes nothing in a step that fails, if lazy is %s', (lazy) => {
        using optimizer = new tl.optimizers[name]({ weightDecay: 0.1, lazy, ...options });
        const variables = range(4).map((i) => tl.variable(wave([3, 2], i)));
        const step = prepare((size, indices) => {
          const rows = new tl.IndexedSlices(tl.ones([2, 2]), indices);
          const good = [tl.ones([3, 2]), new tl.IndexedSlices([[1, 2]], [1])];
          optimizer.applyGradients(
            [...good, tl.ones(size), rows].map((each, i) => [each, variables[i]]),
          );
        });
        step(ints([3, 2]), ints([2, 2]));
        const state = () => [...variables, ...optimizer.variables].map((each) => each.array());
        const before = state();
        expect(() => step(ints([3, 2]), ints([0, 3]))).toThrow('indices[1] = 3 is not in [0, 3)');
        expect(() => step(ints([3, 2]), ints([-1, 0]))).toThrow('indices[0] = -1');
        expect(() => step(ints([2, 3]), ints([0, 1]))).toThrow(/shape/i);
        expect(() => step(ints([3, 2]), ints([0, 1, 2]))).toThrow(/shape/i);
        expect(state()).toEqual(before);
      });
    },
  );

  test('a schedule advances, and a rate can be set', () => {
    const x = tl.variable(0);
    const learningRate = tl.optimizers.schedules.exponentialDecay(8, 1, 0.5);
    const both = [
      new tl.optimizers.SGD({ learningRate }),
      new tl.optimizers.SGD({ learningRate: 100 }),
    ];
    const step = prepare(() => both.forEach((each) => each.applyGradients([[-1, x]])));
    step();
    both[1].learningRate = 1000;
    step();
    expect([x.array(), both[0].learningRate]).toEqual([8 + 100 + 4 + 1000, 2]);
  });

  const TABLE_BYTES = 1000 * 8 * 4;

  test.each([
    ['SGD', {}, 0],
    ['Adagrad', {}, 0],
    ['Adagrad', { globalClipNorm: 1 }, 0],
    ['RMSProp', { lazy: true }, 0],
    ['AdamW', { lazy: true }, 0],
    ['SGD', { weightDecay: 0.1 }, TABLE_BYTES],
    ['RMSProp', {}, TABLE_BYTES],
    ['AdamW', { clipNorm: 1 }, TABLE_BYTES],
  ] as const)(
    '%s with %j takes %d bytes beyond its rows, and leaks none',
    (name, options, bytes) => {
      using optimizer = new tl.optimizers[name](options);
      const tables = range(2).map(() => tl.variable(() => tl.ones([1000, 8])));
      const loss = (ids: tl.Tensor) =>
        tl.reduceSum(tl.mul(tl.gather(tables[0], ids), tl.gather(tables[1], ids)));
      const step = prepare((ids) => optimizer.minimize(() => loss(ids), tables));
      const run = () => tl.tidy(() => void step(ints([5, 5, 9])));
      run();
      const before = tl.memory();
      // Lifts the present use to the peak, so that any copy of a table would show.
      using ballast = tl.zeros([(before.peakBytes - before.numBytes) / 4].map(Math.ceil));
      for (let i = 0; i < 20; i++) run();
      ballast.dispose();
      expect(tl.memory().peakBytes - before.peakBytes).toBeLessThan(bytes + 8000);
      expect(tl.memory().numBytes).toBe(before.numBytes);
    },
  );

  test.each(['SGD', 'Adagrad'] as const)('%s decays the rows that a step does not name', (name) => {
    using optimizer = new tl.optimizers[name]({ learningRate: 0.5, weightDecay: 0.5 });
    using table = tl.variable([8, 16]);
    const step = prepare(() => optimizer.applyGradients([[new tl.IndexedSlices([0], [1]), table]]));
    step();
    step();
    expect(table.array()).toEqual([4.5, 9]);
  });
});

describe('an optimizer', () => {
  test('names its state, and frees it', () => {
    const variables = [tl.variable([1], { name: 'w' }), tl.variable([2], { name: 'w' })];
    const before = tl.memory().numBytes;
    const adam = new tl.optimizers.Adam();
    adam.build(variables);
    expect(adam.variables.map(({ name }) => name.replace('adam/', ''))).toEqual([
      ...['iteration', 'learning_rate', 'w/momentum', 'w/velocity', 'w_1/momentum', 'w_1/velocity'],
    ]);
    adam.dispose();
    expect(tl.memory().numBytes).toBe(before);
    expect(() => adam.applyGradients([[[1], variables[0]]])).toThrow('disposed');
  });

  test.each([false, true])("builds a graph of TensorFlow's ops, if lazy is %s", (lazy) => {
    const table = tl.variable([1, 2]);
    using graph = new tl.Graph();
    const adam = new tl.optimizers.Adam({ learningRate: 0.5, lazy });
    const loss = graph.asDefault(() => adam.minimize(() => tl.gather(table, 1), [table]));
    expect(graph.operations.filter(({ type }) => type.startsWith('_'))).toEqual([]);
    using session = new tl.Session(graph);
    expectNear(tl.stack([session.run(loss), session.run(loss)]), [2, 1.5], 1e-5);
    expectNear(table, [1, 1], 1e-5);
  });

  test('passes over a null gradient, and exempts variables from decay', () => {
    const [a, b, c] = range(3).map(() => tl.variable(8));
    const sgd = new tl.optimizers.SGD({ learningRate: 1, weightDecay: 0.5 });
    sgd.excludeFromWeightDecay([b]);
    sgd.minimize(() => tl.add(a, b), [a, b, c]);
    expect([a, b, c].map((each) => each.array())).toEqual([3, 7, 8]);
    expect(() => sgd.applyGradients([[null, a]])).toThrow('no gradient');
  });

  test.each<[object, string]>([
    [{ lr: 1 }, "no option 'lr'"],
    [{ beta1: 1 }, 'beta1 must be in [0, 1)'],
    [{ learningRate: NaN }, 'learningRate must be a finite number'],
    [{ clipNorm: 1, clipValue: 1 }, 'Only one of'],
  ])('refuses %j', (options, message) => {
    expect(() => new tl.optimizers.Adam(options)).toThrow(message);
  });
});

test.each(readCases<{ name: 'cosineDecay'; args: [number, number]; rates: number[] }>('schedules'))(
  '$name with $args gives the rates that Keras gives',
  ({ name, args, rates }) => {
    const schedule = tl.optimizers.schedules[name](...args);
    expectNear(tl.stack(range(11).map((step) => schedule(step))), rates, 3e-8);
  },
);

describe('clipping', () => {
  const slices = () => new tl.IndexedSlices([1, 4, 2], [2, 0, 2], [4]);

  test('sums repeated indices first, and stays sparse', () => {
    expect(tl.globalNorm([slices(), null, [12]]).array()).toBe(13);
    const clipped = tl.clipByNorm(slices(), 2.5);
    expect([clipped.indices.array(), clipped.values.array()]).toEqual([
      [2, 0],
      [1.5, 2],
    ]);
    const all = tl.clipByGlobalNorm([slices(), null, [12]], 6.5);
    expect(all.globalNorm.array()).toBe(13);
    expect(all.clipped[0]).toBeInstanceOf(tl.IndexedSlices);
    const dense = all.clipped.map((each) => each && tl.convertToTensor(each).array());
    expect(dense).toEqual([[2, 0, 1.5, 0], null, [6]]);
  });

  test('leaves small values alone, and has a gradient at zero', () => {
    expect(
      tl
        .clipByNorm(
          [
            [6, 8],
            [1, 0],
          ],
          5,
          { axes: 1 },
        )
        .toString(),
    ).toBe(
      String(
        tl.tensor([
          [3, 4],
          [1, 0],
        ]),
      ),
    );
    const x = tl.zeros([2]);
    expectNear(tl.valueAndGrads(() => tl.clipByNorm(x, 1), [x]).grads[0] as tl.Tensor, [1, 1]);
    expect(tl.clipByGlobalNorm([[Infinity, 1]], 1).clipped.map(String)).toEqual([
      String(tl.tensor([NaN, NaN])),
    ]);
  });
});
