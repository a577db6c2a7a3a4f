// Plans for the GPU get the same passes as those for the CPU.
import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { expectClose, opsOf } from '../api/support/plans.js';
import { Dice, RandomGraph } from '../api/support/random-graph.js';
import { hasGpu } from './support/adapter.mjs';
import { expectSameValues, onGpu, valuesOf } from './support/compare.mjs';
import { dispatchesOf } from './support/dispatches.mjs';

const dice = new Dice(1);

/** It has no shader. */
const lgamma = (x) => tl.rawOps.Lgamma({ x });

describe.skipIf(!hasGpu)('a plan for the GPU', () => {
  test('runs an element-wise tree as one shader', async () => {
    const [row, column] = [dice.tensor([7]), dice.tensor([5, 1])];
    const tree = (x) => {
      const shifted = tl.sub(x, row);
      return tl.add(tl.mul(tl.tanh(shifted), tl.sigmoid(tl.mul(shifted, column))), tl.square(x));
    };
    const traced = tl.trace(tree);
    const x = dice.tensor([3, 5, 7]);
    const there = x.to('webgpu');
    await expectSameValues(traced(there), tree(x));
    expect(await dispatchesOf(() => traced(there))).toBe(1);
  });

  test('fuses a product with what follows it, and a layer normalization', async () => {
    const [w, bias, gamma] = [[6, 8], [8], [8]].map((shape) => tl.variable(dice.tensor(shape)));
    const block = (x) => {
      const y = tl.relu(tl.add(tl.reshape(tl.matmul(x, w), [2, 2, 8]), bias));
      const { mean, variance } = tl.moments(y, { axis: -1, keepDims: true });
      return tl.gelu(tl.mul(tl.div(tl.sub(y, mean), tl.sqrt(tl.add(variance, 0.1))), gamma));
    };
    const traced = tl.trace(block);
    const x = dice.tensor([4, 6]);
    await expectSameValues(traced(x.to('webgpu')), block(x));
    expect(await opsOf(() => traced(x.to('webgpu')))).toEqual([
      'MatMul+AddV2+Relu',
      expect.stringMatching(/^Mean\+.*_Gelu/),
    ]);
  });

  test('keeps apart a part of a tree that has no shader, and so never waits', async () => {
    const tree = (x, other) => tl.exp(tl.mul(x, tl.negative(lgamma(other))));
    const [x, other] = [dice.tensor([4]), dice.tensor([4])];
    await expectSameValues(tl.trace(tree)(x.to('webgpu'), other), tree(x, other));
  });

  test('prepares weights that are on the GPU there, once, and again when they change', async () => {
    const w = tl.variable(dice.tensor([6, 6]).to('webgpu'));
    const scale = tl.variable(dice.tensor([6]).to('webgpu'));
    const layer = (x) => tl.mul(tl.matmul(x, tl.tanh(w)), tl.exp(scale));
    const traced = tl.trace(layer);
    const x = dice.tensor([2, 6]);
    for (const changed of [w, scale]) {
      await expectSameValues(traced(x), layer(x));
      expect(await opsOf(() => traced(x))).toEqual(['MatMul+_ApplyScales']);
      changed.assignAdd(tl.ones(changed.shape).to('webgpu'));
    }
    await expectSameValues(traced(x), layer(x));
  });

  test('follows a variable that moves between the devices', async () => {
    const v = tl.variable([1, 2]);
    const traced = tl.trace((x) => tl.add(tl.mul(x, tl.square(v)), 1));
    for (const device of ['cpu', 'webgpu', 'cpu', 'webgpu']) {
      v.assign(tl.tensor([2, 3]).to(device));
      const y = traced(tl.tensor([1, 10]));
      expect([y.device, ...(await y.read())]).toEqual([device, 5, 91]);
    }
  });

  test.each([10, 5000])('computes %i constants on the CPU, which need not wait', async (size) => {
    const graph = new tl.Graph();
    const y = graph.asDefault(() =>
      tl.add(tl.placeholder('float32', { name: 'x' }), lgamma(tl.square(tl.fill([size], 2)))),
    );
    const sum = new tl.Session(graph, { device: 'webgpu' }).run(y, { x: 1 });
    await expectSameValues(sum, tl.fill([size], 1 + Math.log(6)));
  });

  test('prepares a weight again if bad indices have cast doubt on it', async () => {
    const ints = (values) => onGpu(values, { dtype: 'int32' });
    const [table, order] = [tl.variable(onGpu([1, 2, 3])), tl.variable(ints([2, 0]))];
    const traced = tl.trace((first, last) => {
      const front = tl.concat([tl.gather(table, first), tl.gather(tl.square(table), order)], 0);
      return tl.concat([front, tl.gather(table, last)], 0);
    });
    await expect(traced(ints([0, 9]), ints([0, 9])).read()).rejects.toThrow('= 9 is not in');
    expect(await valuesOf(traced(ints([0, 1]), ints([0, 1])))).toEqual([1, 2, 9, 1, 1, 2]);
  });

  test('names the loop whose condition it cannot wait for', () => {
    const traced = tl.trace((x) =>
      tl.whileLoop(
        (s) => tl.less(tl.reduceSum(s), 9),
        (s) => [tl.add(s, 1)],
        [x],
      ),
    );
    expect(() => traced(onGpu([1, 2]))).toThrow('[op StatelessWhile,');
  });

  test('reports the members of a fusion, and uploads a weight once for all shapes', async () => {
    const graph = new tl.Graph();
    const y = graph.asDefault(() =>
      tl.relu(
        tl.matmul(
          tl.placeholder('float32', { name: 'x', shape: [null, 50] }),
          dice.tensor([50, 50]),
        ),
      ),
    );
    const session = new tl.Session(graph, { device: 'webgpu' });
    await session.runAsync(y, { x: tl.ones([1, 50]) });
    await session.runAsync(y, { x: tl.ones([2, 50]) });
    expect(session.placement).toEqual({
      device: 'webgpu',
      nodes: ['MatMul', 'Relu'].map((op) => ({ name: expect.any(String), op, device: 'webgpu' })),
      bytesToGpu: 2 * 50 * 4,
      bytesFromGpu: 0,
    });
  });

  test('reads nothing back for a branch that is not taken', async () => {
    const graph = new tl.Graph();
    const y = graph.asDefault(() => {
      const x = tl.square(tl.placeholder('float32', { name: 'x' }));
      const pred = tl.placeholder('bool', { name: 'pred' });
      const { output_false, output_true } = tl.rawOps.Switch({ data: tl.fill([], 2.5), pred });
      const inputs = [tl.mul(x, output_false), tl.rawOps.Igamma({ a: output_true, x })];
      return tl.rawOps.Merge({ inputs }).output;
    });
    const session = new tl.Session(graph, { device: 'webgpu' });
    expect([...(await session.run(y, { x: onGpu([3]), pred: false }).read())]).toEqual([22.5]);
    const share = await session.runAsync(y, { x: onGpu([0]), pred: true });
    expect([...(await share.read())]).toEqual([0]);
  });

  test('gives what the CPU does without passes, for random graphs', async () => {
    for (let seed = 0; seed < 12; seed++) {
      const dice = new Dice(seed);
      const random = new RandomGraph(dice, null);
      const feeds = new Map(
        random.inputs.map(({ x, side, channels }) => [x, dice.tensor([2, side, side, channels])]),
      );
      const fetch = random.values.at(-1).x;
      const expected = new tl.Session(random.graph, { optimize: false }).run(fetch, feeds);
      const session = new tl.Session(random.graph, { device: 'webgpu' });
      const actual = await session.runAsync(fetch, feeds);
      expectClose(await actual.toCpu(), expected, `seed ${seed}`);
    }
  });
});
