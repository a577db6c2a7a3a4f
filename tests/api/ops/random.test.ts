// Random ops and functions, initializers, dropout and the sampled losses.

import * as tl from 'tensorloom';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';

import { range } from '../support/indexing.js';
import { expectNear, readCases, wave } from '../support/training.js';

beforeAll(() => tl.init());
beforeEach(() => tl.random.setSeed(null));

interface RandomCase {
  op: string;
  args: Record<string, number>;
  runs: (number[] | string[])[][];
}

function expectOutputs(op: string, outputs: tl.Tensor[], expected: RandomCase['runs'][0]) {
  expect(outputs).toHaveLength(expected.length);
  outputs.forEach((output, i) => {
    const actual = [...output.data()];
    const values = expected[i] as number[];
    if (output.dtype.includes('int')) expect(actual.map(String)).toEqual(values);
    // The last bit of a sine or a logarithm depends on the C library.
    else if (/Normal|Sampler/.test(op))
      expectNear(output, values, output.dtype === 'float64' ? 1e-15 : 3e-7);
    else expect(actual).toEqual(output.dtype === 'float64' ? values : values.map(Math.fround));
  });
}

describe.each(readCases<RandomCase>('random-ops'))('$op, case %#', ({ op, args, runs }) => {
  const call = () => {
    const result = tl.rawOps[op](args);
    return result instanceof tl.Tensor ? [result] : [...(result as Iterable<tl.Tensor>)];
  };

  test("gives TensorFlow's sequence, eagerly and in a session", () => {
    for (const expected of runs) expectOutputs(op, call(), expected);
    using graph = new tl.Graph();
    const outputs = graph.asDefault(call);
    using session = new tl.Session(graph);
    for (const expected of runs) expectOutputs(op, session.run(outputs), expected);
  });
});

describe('seeds', () => {
  const draws = () => range(3).map(() => tl.random.uniform([4]).array());

  test('without one, every call differs', () => {
    expect(new Set([...draws(), ...draws()].map(String)).size).toBe(6);
  });

  test('setSeed repeats a sequence that advances', () => {
    tl.random.setSeed(0);
    const first = draws();
    expect(new Set(first.map(String)).size).toBe(3);
    tl.random.setSeed(0);
    expect(draws()).toEqual(first);
    tl.random.setSeed(1);
    expect(draws()).not.toEqual(first);
  });

  test("both seeds together give TensorFlow's values", () => {
    tl.random.setSeed(1234);
    expectNear(tl.random.uniform([1], { seed: 1 }), [0.1689806]);
    expectNear(tl.random.uniform([1], { seed: 1 }), [0.7539084]);
  });

  test('equal nodes of a graph draw apart', () => {
    tl.random.setSeed(3);
    using graph = new tl.Graph();
    const nodes = graph.asDefault(() => range(2).map(() => tl.random.normal([4])));
    using session = new tl.Session(graph);
    const [a, b] = session.run(nodes);
    expect(a.array()).not.toEqual(b.array());
  });
});

describe('functions', () => {
  beforeEach(() => tl.random.setSeed(5));

  test('scale and shift their distributions', () => {
    const { mean, variance } = tl.moments(tl.random.normal([20000], { mean: 3, stddev: 2 }));
    expectNear(tl.stack([mean, variance]), [3, 4], 0.03);
    const spread = tl.random.uniform([20000], { minval: -2, maxval: 6 });
    expectNear(tl.stack([tl.reduceMin(spread), tl.reduceMax(spread)]), [-2, 6], 0.01);
    const dice = tl.random.uniform([200], { minval: 1, maxval: 7, dtype: 'int32' });
    expect([...new Set(dice.data() as Int32Array)].sort()).toEqual([1, 2, 3, 4, 5, 6]);
    expect(tl.random.categorical([[-Infinity, 0]], 2).array()).toEqual([[1n, 1n]]);
    expect([...tl.random.shuffle(['a', 'b', 'c']).data()].sort()).toEqual(['a', 'b', 'c']);
  });

  test('dropout scales what it keeps, and the gradient likewise', () => {
    const x = tl.ones([4000]);
    const kept = tl.dropout(x, 0.75);
    expect(new Set(kept.data() as Float32Array)).toEqual(new Set([0, 4]));
    expectNear(tl.reduceMean(kept), [1], 0.1);
    const { value, grads } = tl.valueAndGrads(() => tl.dropout(x, tl.tensor(0.5)), [x]);
    expect((grads[0] as tl.Tensor).array()).toEqual(value.array());
  });

  test.each<[() => unknown, RegExp]>([
    [() => tl.random.uniform([-1]), /must be >= 0/],
    [() => tl.random.uniform([2], { dtype: 'int32' }), /need a maxval/],
    [() => tl.random.uniform([2], { dtype: 'int32', minval: 3, maxval: 3 }), /3 >= 3/],
    [() => tl.random.normal([2], { seed: 0.5 }), /whole number/],
    [() => tl.random.statelessNormal([2], [1]), /seed must have shape \[2\]/],
    [() => tl.random.categorical([[]], 1), /at least one class/],
    [() => tl.random.uniformCandidateSampler([0], 4, 3), /4 unique classes from 3/],
    [() => tl.random.uniformCandidateSampler([3], 1, 3), /= 3 is not in \[0, 3\)/],
    [() => tl.random.fixedUnigramCandidateSampler([0], 2, [1, 0]), /only 1 are at all likely/],
    [() => tl.dropout([1], 1), /in \[0, 1\)/],
  ])('refuse bad input, case %#', (call, message) => {
    expect(call).toThrow(message);
  });
});

test.each(readCases<{ name: 'heNormal'; values: number[] }>('initializers'))(
  '$name gives the values that Keras gives',
  ({ name, values }) => expectNear(tl.initializers[name]({ seed: 5 })([2, 1, 3]), values, 3e-7),
);

describe('sampled losses', () => {
  type Case = { name: 'nceLoss'; labels: number[][]; options: object; loss: number[] };

  test.each(readCases<Case>('sampled-losses'))(
    '$name, case %#',
    ({ name, labels, options, loss }) => {
      tl.random.setSeed(1);
      const parts = [wave([9, 4], 0), wave([9], 1), labels, wave([3, 4], 2)] as const;
      expectNear(tl[name](...parts, 5, { ...options, seed: 2 }), loss);
    },
  );

  test.each(['nceLoss', 'sampledSoftmaxLoss'] as const)('%s has sparse gradients', (name) => {
    const variables = [tl.variable(wave([900, 4], 0)), tl.variable(wave([900], 1))];
    const loss = () => tl[name](variables[0], variables[1], [1, 7, 0], wave([3, 4], 2), 5);
    for (const gradient of tl.valueAndGrads(loss, variables).grads) {
      expect((gradient as tl.IndexedSlices).indices.shape).toEqual([8]);
    }
  });
});
