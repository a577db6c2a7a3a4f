// When tensors, graphs and sessions are freed.

import { setImmediate as nextTask } from 'node:timers/promises';

import * as tl from 'tensorloom';
import { beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';

import { invalid, refusal } from '../support/errors.js';

const disposed = () => refusal('FAILED_PRECONDITION', 'disposed');

beforeAll(() => tl.init());

async function expectAllCollected(): Promise<void> {
  await vi.waitFor(
    async () => {
      gc!();
      await nextTask();
      expect(tl.memory()).toMatchObject({ numTensors: 0, numBuffers: 0, numBytes: 0 });
    },
    { timeout: 20_000, interval: 5 },
  );
}

beforeEach(expectAllCollected);

describe('dispose', () => {
  test('frees a buffer with the last tensor that shares it', () => {
    const x = tl.zeros([100]);
    const view = tl.reshape(x, [10, 10]);
    expect(tl.memory()).toMatchObject({ numTensors: 2, numBuffers: 1, numBytes: 400 });
    x.dispose();
    expect(tl.memory()).toMatchObject({ numTensors: 1, numBytes: 400 });
    view.dispose();
    expect(tl.memory()).toMatchObject({ numTensors: 0, numBytes: 0 });
    expect(tl.memory().peakBytes).toBeGreaterThanOrEqual(400);
  });

  test('does nothing the second time, and any other use throws', async () => {
    const x = tl.tensor([1]);
    x.dispose();
    const next = tl.tensor([2]);
    x.dispose();
    expect(next.array()).toEqual([2]);
    const uses = [() => x.data(), () => x.array(), () => x.shape, () => tl.add(next, x)];
    for (const use of uses) expect(use).toThrow(disposed());
    await expect(x.read()).rejects.toThrow(disposed());
  });

  test('is called by `using`, and by tl.dispose throughout a structure', () => {
    {
      using _x = tl.tensor([1]);
      using _slices = new tl.IndexedSlices([1], [0], [1]);
      expect(tl.memory().numTensors).toBe(4);
    }
    tl.dispose({ list: [tl.tensor(1)], map: new Map([['key', tl.tensor(2)]]) });
    expect(tl.memory().numTensors).toBe(0);
  });

  test('frees a graph along with its last session, and leaves what was fetched', () => {
    const graph = new tl.Graph();
    const y = graph.asDefault(() => tl.square(tl.constant([1, 2, 3])));
    const session = new tl.Session(graph);
    const result = session.run(y);
    graph.dispose();
    for (const use of [() => y.shape, () => y.op, () => graph.operations, () => session.run(y)]) {
      expect(use).toThrow(disposed());
    }
    session.dispose();
    expect(result.array()).toEqual([1, 4, 9]);
    expect(tl.memory()).toMatchObject({ numTensors: 1, numBuffers: 1 });
  });
});

test('an op leaves nothing but its result, even when it fails', () => {
  tl.gather([1, 2, 3], [0]).dispose();
  expect(() => tl.gather([1, 2, 3], [3])).toThrow(invalid());
  expect(() => tl.gather([1, 2, 3], [0.5])).toThrow(invalid());
  expect(tl.memory()).toMatchObject({ numTensors: 0, numBuffers: 0 });
});

describe('tidy', () => {
  test('frees what is not returned, and nothing made outside', () => {
    const x = tl.tensor([2]);
    const { powers } = tl.tidy(() => ({ powers: [x, tl.square(tl.square(x))] }));
    expect(powers.map((each) => each.array())).toEqual([[2], [16]]);
    expect(tl.memory().numTensors).toBe(2);
  });

  test('hands what it returns to the enclosing tidy, unless it is kept', () => {
    let kept!: tl.Tensor;
    tl.tidy(() => {
      const inner = tl.tidy(() => {
        kept = tl.keep(tl.tensor(1));
        return tl.tensor(2);
      });
      expect(inner.array()).toBe(2);
    });
    expect([kept.array(), tl.memory().numTensors]).toEqual([1, 1]);
  });

  test('frees everything when its function throws, however much it made', () => {
    const fail = () => {
      for (let i = 0; i < 5000; i++) tl.tensor(i);
      throw new RangeError('mine');
    };
    expect(() => tl.tidy(fail)).toThrow(RangeError);
    expect(tl.memory().numTensors).toBe(0);
  });

  test('refuses an asynchronous function', () => {
    expect(() => tl.tidy(async () => 1)).toThrow(invalid('promise'));
  });
});

describe('garbage collection', () => {
  test('frees dropped tensors', async () => {
    for (let i = 0; i < 3000; i++) tl.tensor([i]);
    tl.tidy(() => [tl.tensor(1), void tl.keep(tl.tensor(2))]);
    expect(tl.memory().numTensors).toBe(3002);
    await expectAllCollected();
  });

  test('frees dropped graphs and sessions', async () => {
    (() => {
      const graph = new tl.Graph();
      new tl.Session(graph).run(graph.asDefault(() => tl.square(tl.constant([1, 2])))).dispose();
    })();
    expect(tl.memory().numBuffers).toBeGreaterThan(0);
    await expectAllCollected();
  });

  test('of a disposed tensor leaves its successor alone', async () => {
    const holder = [tl.tensor(1)];
    await nextTask();
    holder.pop()!.dispose();
    const successor = tl.tensor(2);
    for (let i = 0; i < 3; i++) {
      gc!();
      await nextTask();
    }
    expect(successor.array()).toBe(2);
  });
});
