// trace: its cache, its arguments and results, its effects, and how it meets tapes and graphs.

import * as tl from 'tensorloom';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { range } from '../support/indexing.js';
import { expectNear, wave } from '../support/training.js';

beforeAll(() => tl.init());
afterEach(() => void vi.restoreAllMocks());

const dense = (gradient: tl.Gradient) => tl.convertToTensor(gradient!).array();

describe('the cache', () => {
  test('has a graph for each dtype, shape and plain value', () => {
    const body = vi.fn((x: tl.Tensor, factor: number) => tl.mul(x, factor));
    using scale = tl.trace(body);
    expect(scale(tl.tensor([1, 2]), 2).array()).toEqual([2, 4]);
    expect(scale(tl.tensor([3, 4]), 2).array()).toEqual([6, 8]);
    expect(body).toHaveBeenCalledTimes(1);
    expect(scale(tl.tensor([3, 4]), 3).array()).toEqual([9, 12]);
    expect(scale(tl.tensor([[1]]), 2).array()).toEqual([[2]]);
    expect(scale(tl.constant([1, 2]), 2).dtype).toBe('int32');
    expect(scale.numTraces).toBe(4);
  });

  test('tells variables apart, and takes a typed array as a tensor', () => {
    using add = tl.trace((v: tl.Variable, x: Float32Array) => tl.add(v, x));
    const [a, b] = [tl.variable([1]), tl.variable([2])];
    const sums = [a, b, a].map((v, i) => add(v, Float32Array.of(10 * i)).array());
    expect([sums, add.numTraces]).toEqual([[[1], [12], [21]], 2]);
  });

  test('has one graph for an input signature', () => {
    const inputSignature = [{ dtype: 'int64', shape: [null], name: 'ids' }] as const;
    using total = tl.trace((ids: tl.Tensor) => tl.reduceSum(ids), { inputSignature });
    expect([total([1, 2]).array(), total([1, 2, 3]).array(), total.numTraces]).toEqual([3n, 6n, 1]);
    expect(total.graphFor().tensor('ids:0').shape).toEqual([null]);
    expect(() => total([[1]])).toThrow(invalid('must be int64 of shape'));
    expect(() => total(tl.tensor([1]))).toThrow(invalid('but is float32'));
  });

  test('warns once when it keeps growing', () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    using shift = tl.trace((by: number) => tl.add(1, by), { name: 'shift' });
    for (const i of range(130)) shift(i).dispose();
    expect(warn.mock.calls).toEqual([[expect.stringContaining("'shift' has been traced 64")]]);
  });

  test('keeps nothing of a trace that failed', () => {
    let fails = true;
    using fn = tl.trace((x: tl.Tensor) => (fails ? tl.add(x, [1, 2, 3]) : x));
    expect(() => fn(tl.zeros([2]))).toThrow(invalid());
    fails = false;
    expect([tl.executingEagerly(), fn(tl.ones([2])).array()]).toEqual([true, [1, 1]]);
  });
});

describe('a call', () => {
  test('takes and returns nested structures', () => {
    type Input = { a: tl.Tensor; rest: tl.Tensor[]; rows: tl.IndexedSlices };
    using fn = tl.trace(({ a, rest, rows }: Input) => ({
      sums: [tl.add(a, rest[0]), new Map([['b', tl.sub(a, rest[1])]])] as const,
      rows: tl.scalarMul(a, rows),
      label: 'kept',
    }));
    const [a, rest] = [tl.tensor(3), [tl.tensor(1), tl.tensor(2)]];
    fn({ a, rest, rows: new tl.IndexedSlices([0], [0], [2]) });
    const { sums, rows, label } = fn({ a, rest, rows: new tl.IndexedSlices([5], [1], [2]) });
    expect([sums[0].array(), sums[1].get('b')!.array(), label]).toEqual([4, 1, 'kept']);
    expect([rows.indices.array(), dense(rows), fn.numTraces]).toEqual([[1], [0, 15], 1]);
  });

  test("follows the order of an object's keys", () => {
    using fn = tl.trace((parts: Record<string, tl.Tensor>) => tl.stack(Object.values(parts)));
    const [a, b] = [tl.tensor(1), tl.tensor(2)];
    expect(fn({ a, b }).array()).toEqual([1, 2]);
    expect(fn({ b, a }).array()).toEqual([2, 1]);
  });

  test('runs reads and updates in the order written, used or not', () => {
    using v = tl.variable(1);
    using fn = tl.trace(() => {
      const before = v.read();
      v.assign(tl.mul(v, 2));
      const between = v.read();
      v.assignAdd(1);
      return [before, between];
    });
    expect([...fn(), ...fn(), v].map((each) => each.array())).toEqual([1, 2, 3, 6, 7]);
  });

  test('draws new random values, and makes a variable only once', () => {
    let counter: tl.Variable | undefined;
    using fn = tl.trace(() => {
      (counter ??= tl.variable(tl.zeros([]))).assignAdd(1);
      return tl.random.uniform([4]);
    });
    expect(fn().array()).not.toEqual(fn().array());
    expect(counter!.array()).toBe(2);
  });

  test('can be asynchronous', async () => {
    using v = tl.variable([0]);
    using fn = tl.trace((x: Float32Array) => (v.assignAdd(x), { twice: tl.mul(v, 2) }));
    const { twice } = await fn.runAsync(Float32Array.of(2));
    expect([twice.array(), v.array()]).toEqual([[4], [2]]);
  });

  test('outlives a tensor that it closed over, but not a variable', () => {
    const [c, v] = [tl.tensor(2), tl.variable(3, { name: 'v' })];
    const fn = tl.trace(() => tl.mul(c, v));
    fn();
    c.dispose();
    expect(fn().array()).toBe(6);
    v.dispose();
    expect(fn).toThrow(refusal('FAILED_PRECONDITION', "variable 'v'"));
    fn.dispose();
    expect(fn).toThrow(refusal('FAILED_PRECONDITION', 'has been disposed'));
  });

  test('frees all that it used', () => {
    const before = tl.memory();
    const fn = tl.trace((x: Float32Array) => tl.add(tl.square(x), [1, 2]));
    for (const i of range(10)) fn(Float32Array.of(i, i)).dispose();
    fn.dispose();
    expect(tl.memory().numBytes).toBeLessThanOrEqual(before.numBytes);
    expect(tl.memory().numTensors).toBeLessThanOrEqual(before.numTensors);
  });

  test('refuses what cannot be a graph', () => {
    expect(() => tl.trace(5 as never)).toThrow(invalid('needs a function'));
    expect(() => tl.trace(async () => 1)()).toThrow(invalid('asynchronous'));
    expect(() => tl.trace((x: tl.Tensor) => x.array())(tl.tensor(1))).toThrow(/symbolic/);
    const recursive: () => unknown = tl.trace(() => recursive());
    expect(recursive).toThrow(invalid('calls itself'));
    const initializesFromInput = tl.trace((x: tl.Tensor) => tl.variable(x));
    expect(() => initializesFromInput(tl.tensor(1))).toThrow(invalid('initial value'));
  });
});

describe('a traced function', () => {
  test('is differentiable in its arguments, its variables and what it closed over', () => {
    const [table, c, x] = [tl.variable([1, 2, 3]), tl.tensor(5), tl.tensor(7)];
    using fn = tl.trace((y: tl.Tensor) => tl.mul(tl.mul(tl.gather(table, [2]), c), y));
    const { value, grads } = tl.valueAndGrads(() => fn(x), [table, c, x]);
    expect(grads[0]).toBeInstanceOf(tl.IndexedSlices);
    expect([value, ...grads].map(dense)).toEqual([[105], [0, 0, 35], 21, 15]);
  });

  test('joins another, and a plain graph, with its effects', () => {
    using calls = tl.variable(0);
    using inner = tl.trace((x: tl.Tensor) => (calls.assignAdd(1), tl.square(x)));
    using outer = tl.trace((x: tl.Tensor) => inner(inner(x)));
    expect([outer(tl.tensor(2)).array(), calls.array()]).toEqual([16, 2]);
    using graph = new tl.Graph();
    const y = graph.asDefault(() => outer(tl.constant(1.5)));
    using session = new tl.Session(graph);
    expect([session.run(y).array(), calls.array()]).toEqual([1.5 ** 4, 4]);
  });

  test('trains a perceptron exactly as eager steps do', () => {
    const [x, labels] = [wave([8, 4], 0), tl.constant(range(8).map((i) => i % 3))];
    const train = (prepare: <F extends () => tl.Tensor>(step: F) => () => tl.Tensor) => {
      const weights = [[4, 6], [6], [6, 3]].map((shape, i) => tl.variable(wave(shape, i)));
      using adam = new tl.optimizers.Adam({ learningRate: 0.05, globalClipNorm: 1 });
      const loss = () => {
        const logits = tl.matmul(tl.relu(tl.add(tl.matmul(x, weights[0]), weights[1])), weights[2]);
        return tl.reduceMean(tl.sparseSoftmaxCrossEntropyWithLogits(labels, logits));
      };
      const step = prepare(() => adam.minimize(loss, weights));
      return range(30).map(() => step().array() as number);
    };
    const eager = train((step) => step);
    expectNear(tl.tensor(train(tl.trace)), eager, 1e-5);
    expect(eager[29]).toBeLessThan(eager[0] * 0.8);
  });
});
