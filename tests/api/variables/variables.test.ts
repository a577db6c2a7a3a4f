// Variables: their updates, what earlier reads see, and what they cost.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { MODES } from '../support/training.js';

beforeAll(() => tl.init());

type Update = (v: tl.Variable) => tl.Operation | undefined;

const rows = (values: number[], indices: number[]) => new tl.IndexedSlices(values, indices);

function inSession(update: () => tl.Operation | undefined): void {
  using graph = new tl.Graph();
  using session = new tl.Session(graph);
  session.run(graph.asDefault(update)!);
}

describe.each<[string, typeof inSession]>([
  ['eagerly', (update) => void update()],
  ['under trace', (update) => void tl.trace(update)()],
  ['in a session', inSession],
])('%s', (_, run) => {
  test.each<[string, Update, number[]]>([
    ['assign', (v) => v.assign([4, 3, 2, 1]), [4, 3, 2, 1]],
    ['assignAdd', (v) => v.assignAdd(v), [2, 4, 6, 8]],
    ['assignSub', (v) => v.assignSub(rows([1, 1], [3, 3])), [1, 2, 3, 2]],
    ['assignSlice', (v) => v.assignSlice('::-2', [8, 9]), [1, 9, 3, 8]],
    ['assignSlice of itself', (v) => v.assignSlice('1:', v.slice(':3')), [1, 1, 2, 3]],
    ['scatterUpdate', (v) => v.scatterUpdate(rows([7], [2])), [1, 2, 7, 4]],
    ['scatterAdd', (v) => v.scatterAdd(rows([1, 2], [0, 0])), [4, 2, 3, 4]],
    ['scatterMul', (v) => v.scatterMul(rows([2, 3], [1, 1])), [1, 12, 3, 4]],
    ['scatterDiv', (v) => v.scatterDiv(rows([2], [3])), [1, 2, 3, 2]],
    ['scatterMin', (v) => v.scatterMin(rows([2, 2], [0, 3])), [1, 2, 3, 2]],
    ['scatterMax', (v) => v.scatterMax(rows([2, 2], [0, 3])), [2, 2, 3, 4]],
    ['scatterNdUpdate', (v) => v.scatterNdUpdate([[1]], [0]), [1, 0, 3, 4]],
    ['scatterNdAdd', (v) => v.scatterNdAdd([[1], [1]], [1, 1]), [1, 4, 3, 4]],
    ['scatterNdSub', (v) => v.scatterNdSub([[0]], [1]), [0, 2, 3, 4]],
  ])('%s changes the variable, and no earlier read', (_, update, expected) => {
    for (const isRead of [false, true]) {
      using v = tl.variable([1, 2, 3, 4]);
      const earlier = isRead ? [v.read(), v.slice(':2')] : [];
      run(() => update(v));
      expect(v.array()).toEqual(expected);
      if (isRead)
        expect(earlier.map((each) => each.array())).toEqual([
          [1, 2, 3, 4],
          [1, 2],
        ]);
    }
  });

  test.each<[string, Update, string | RegExp]>([
    ['another shape', (v) => v.assign([1, 2]), /shape/i],
    ['a sum of another shape', (v) => v.assignAdd([1]), /shape/i],
    ['another dtype', (v) => v.assign(tl.constant([1, 2, 3])), 'int32'],
    ['a bad row', (v) => v.scatterAdd(rows([1, 1], [0, 3])), 'indices[1] = 3 is not in [0, 3)'],
    ['bad coordinates', (v) => v.scatterNdUpdate([[0], [-1]], [9, 9]), 'indices[1]'],
    ['a value that does not fit the slice', (v) => v.assignSlice(':2', [9, 9, 9]), '[3]'],
  ])('%s is refused, and changes nothing', (_, update, message) => {
    using v = tl.variable([1, 2, 3]);
    expect(() => run(() => update(v))).toThrow(invalid(message));
    expect(v.array()).toEqual([1, 2, 3]);
  });
});

test('a variable shares nothing with its initial value, and outlives a tidy', () => {
  const initial = tl.tensor([1, 2]);
  let v!: tl.Variable;
  tl.tidy(() => void (v = tl.variable(initial, { name: 'v' })));
  v.assignAdd([1, 1]);
  expect([initial.array(), v.array(), v.shape, v.dtype]).toEqual([[1, 2], [2, 3], [2], 'float32']);
  v.dispose();
  expect(() => v.read()).toThrow(refusal('FAILED_PRECONDITION', "'v' has been disposed"));
});

describe.each(MODES)('memory %s', (_, prepare) => {
  test('gathers and updates never copy the table', () => {
    using table = tl.variable(() => tl.ones([1000, 16]));
    const touch = prepare(() => {
      const picked = tl.gather(table, [3, 5]);
      table.scatterAdd(new tl.IndexedSlices(picked, [5, 7]));
      table.assignSlice('9', 0);
      return picked;
    });
    const { peakBytes, numBytes } = tl.memory();
    // Lifts the present use to the peak, so that any copy would show.
    using _ballast = tl.zeros([Math.ceil((peakBytes - numBytes) / 4)]);
    using kept = touch();
    touch();
    expect(tl.memory().peakBytes - peakBytes).toBeLessThan(8000);
    expect(tl.reduceMax(kept).array()).toBe(1);
  });

  test('is flat over 100,000 steps', () => {
    using table = tl.variable(() => tl.ones([1000, 4]));
    using sgd = new tl.optimizers.SGD({ learningRate: 1e-4 });
    const step = prepare((ids) => sgd.minimize(() => tl.square(tl.gather(table, ids)), [table]));
    const useAfter = (steps: number) => {
      for (let i = 0; i < steps; i++) tl.tidy(() => void step(tl.constant([i % 1000, 7])));
      gc!();
      return { ...tl.memory(), ...process.memoryUsage() };
    };
    const [before, after] = [useAfter(2000), useAfter(100_000)];
    expect(after.numTensors).toBeLessThanOrEqual(before.numTensors);
    expect(after.numBytes).toBeLessThanOrEqual(before.numBytes);
    // Ten bytes a step. The second is WebAssembly's memory.
    expect(after.heapUsed - before.heapUsed).toBeLessThan(1e6);
    expect(after.external - before.external).toBeLessThan(1e6);
    expect(sgd.iterations.array()).toBe(102_000n);
  });
});

test('a variable with one element is that number, and any other refuses to be one', () => {
  const asNumber = (value: unknown) => value as number;
  const v = tl.variable(3, { name: 'v' });
  expect([asNumber(v) > 2, +v, asNumber(v) + 1]).toEqual([true, 3, 4]);
  v.assign(1);
  expect([asNumber(v) > 2, `${v}`]).toEqual([false, "<Variable 'v' shape=() dtype=float32>"]);
  expect(asNumber(tl.variable(5n)) >= 5).toBe(true);
  for (const other of [
    tl.variable([1, 2]),
    tl.variable('3'),
    new tl.IndexedSlices([3], [0], [1]),
  ]) {
    expect(() => asNumber(other) > 2).toThrow(invalid());
    expect(() => asNumber(other) + 1).toThrow(invalid());
    expect(`${other}`).toBe(other.toString());
  }
});
