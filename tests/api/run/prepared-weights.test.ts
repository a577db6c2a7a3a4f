// The weight store: what is computed from weights is made once, shared, counted, and never stale.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { expectClose, opsOf } from '../support/plans.js';
import { Dice } from '../support/random-graph.js';

beforeAll(() => tl.init());

const MIB = 2 ** 20;
const dice = new Dice(1);
const weights = (...shape: number[]) => tl.tidy(() => tl.variable(dice.tensor(shape)));
const prepared = () => tl.memory().preparedBytes;

describe('what is computed from weights alone', () => {
  test('is kept until one of them changes, however it is written', async () => {
    const [w, scale] = [weights(4, 4), weights(4)];
    const layer = (x: tl.Tensor) => tl.mul(tl.matmul(x, w), tl.exp(scale));
    const traced = tl.trace(layer);
    const x = dice.tensor([20, 4]);
    for (const change of [
      () => w.assign(dice.tensor([4, 4])),
      () => scale.assignAdd([1, 0, 0, 1]),
      () => w.assignSlice('1', 2),
      () => tl.trace(() => void scale.assignSub([1, 1, 1, 1]))(),
      () => new tl.optimizers.SGD({ learningRate: 0.1 }).minimize(() => tl.reduceSum(w), [w]),
    ]) {
      change();
      expect(await opsOf(() => traced(x))).toContain('Exp');
      expect(await opsOf(() => traced(x))).toEqual(['MatMul+_ApplyScales']);
      expectClose(traced(x), layer(x));
    }
  });

  test('does not make a write copy the variable', async () => {
    const table = tl.tidy(() => tl.variable(tl.zeros([1000, 250])));
    const traced = tl.trace((x: tl.Tensor) => tl.matmul(tl.reshape(table, [250, 1000]), x));
    traced(tl.ones([1000, 1]));
    const before = tl.memory().numBytes;
    const { peakBytes } = await tl.profile(() => {
      table.assignSlice('3', 1);
    });
    expect(peakBytes - before).toBeLessThan(10_000);
    expect(tl.reduceSum(traced(tl.ones([1000, 1]))).array()).toBe(250);
  });

  test('leaves out a variable that the function writes, in a loop too', async () => {
    const [count, w] = [tl.variable(0), tl.variable(3)];
    const step = tl.trace(() => {
      const body = (i: tl.Tensor) => (count.assignAdd(1), [tl.add(i, 1)]);
      tl.whileLoop((i) => tl.less(i, 2), body, [0]);
      return tl.add(tl.square(count), tl.abs(w));
    });
    expect([step().array(), step().array()]).toEqual([7, 19]);
    expect(await opsOf(step)).not.toContain('Abs');
  });

  test('is not kept if a variable changed while the run was stopped', async () => {
    const v = tl.variable(tl.zeros([500_000]));
    using graph = new tl.Graph();
    const y = graph.asDefault(() => {
      let value = tl.identity(v);
      for (let i = 0; i < 200; i++) value = tl.sin(value);
      return tl.reduceMax(value);
    });
    using session = new tl.Session(graph);
    const pending = session.runAsync(y);
    v.assignSlice('0', 1);
    expect((await pending).array()).toBe(0);
    expect(session.run(y).array()).toBeGreaterThan(0.1);
  });

  test('can be a long chain, which a write empties without running out of stack', () => {
    const length = 20_000;
    const v = tl.variable(1);
    using graph = new tl.Graph();
    const y = graph.asDefault(() => {
      let [link, sum] = [tl.identity(v), tl.placeholder('float32', { name: 'x' })];
      for (let i = 0; i < length; i++) sum = tl.add(sum, (link = tl.abs(link)));
      return sum;
    });
    using session = new tl.Session(graph);
    expect(session.run(y, { x: 0 }).array()).toBe(length);
    v.assign(2);
    expect(session.run(y, { x: 0 }).array()).toBe(2 * length);
  });

  test('is counted once, though it is cut into many views', () => {
    const w = weights(64, 256);
    const traced = tl.trace((x: tl.Tensor) =>
      tl.unstack(tl.exp(w)).reduce((a, b) => tl.add(a, b), x),
    );
    const before = prepared();
    traced(tl.ones([256]));
    expect(prepared() - before).toBe(64 * 256 * 4);
  });

  test('is kept if it grows a little at each step, as an attention mask does', async () => {
    const traced = tl.trace((x: tl.Tensor) => {
      const positions = tl.range(0, 1200);
      return tl.add(x, tl.cast(tl.less(tl.reshape(positions, [-1, 1]), positions), 'float32'));
    });
    const x = tl.zeros([1200]);
    expect(tl.reduceSum(traced(x)).array()).toBe((1200 * 1199) / 2);
    expect(await opsOf(() => traced(x))).toEqual(['AddV2']);
  });
});

describe('one prepared copy', () => {
  const side = 1024;
  const scales = Array.from({ length: side }, (_, i) => 1 + i / side);
  const batches = Array.from({ length: 20 }, (_, i) => i + 2);

  /** Calls `run` often enough for it to fold and pack, and gives by how much memory grew. */
  function growthOver(run: (x: tl.Tensor) => tl.Tensor, eager: (x: tl.Tensor) => tl.Tensor) {
    const x = tl.ones([1, side]);
    const row = eager(x);
    const before = tl.memory();
    for (const batch of batches) {
      tl.tidy(() => {
        const feed = tl.tile(x, [batch, 1]);
        for (let i = 0; i < 3; i++) expectClose(run(feed).slice('-1:'), row);
      });
    }
    const after = tl.memory();
    return [after.numBytes - before.numBytes, after.preparedBytes - before.preparedBytes];
  }

  // One folded, and that one packed.
  const copy = expect.toSatisfy((bytes: number) => bytes >= 8 * MIB && bytes < 9 * MIB);

  test.each<[string, () => [tl.Operand, () => tl.Operand]]>([
    [
      'variables',
      () => [
        weights(side, side),
        (
          (v) => () =>
            v
        )(tl.variable(scales)),
      ],
    ],
    [
      'tensors',
      () => [
        dice.tensor([side, side]),
        (
          (x) => () =>
            x
        )(tl.tensor(scales)),
      ],
    ],
    ['a scale that each trace makes anew', () => [weights(side, side), () => tl.sqrt(scales)]],
  ])('serves a function traced at 20 batch sizes, with %s', (_, make) => {
    const [w, scale] = make();
    const layer = (x: tl.Tensor) => tl.mul(tl.matmul(x, w), scale());
    const before = prepared();
    const traced = tl.trace(layer);
    expect(growthOver(traced, layer)).toEqual([copy, copy]);
    traced.dispose();
    expect(prepared()).toBeLessThanOrEqual(before);
  });

  test('serves the plans of several sessions, and goes with the last', () => {
    const w = weights(side, side);
    const layer = (x: tl.Tensor) => tl.mul(tl.matmul(x, tl.transpose(w)), scales);
    using graph = new tl.Graph();
    const y = graph.asDefault(() => layer(tl.placeholder('float32', { name: 'x' })));
    const sessions = [new tl.Session(graph), new tl.Session(graph)];
    let turn = 0;
    const run = (x: tl.Tensor) => sessions[turn++ % 2].run(y, { x });
    const [, grown] = growthOver(run, layer);
    // The generic plan knows no rank, so it transposes without folding.
    expect(grown).toBeLessThan(17 * MIB);
    const held = prepared();
    sessions[0].dispose();
    expect(prepared()).toBe(held);
    sessions[1].dispose();
    expect(prepared()).toBeLessThanOrEqual(held - grown);
  });

  test('goes when a weight is written, though plans that have not run since held it', () => {
    const [w, scale] = [weights(side, side), tl.variable(scales)];
    const traced = tl.trace((x: tl.Tensor) => tl.mul(tl.matmul(x, w), scale));
    const before = prepared();
    for (const batch of batches.slice(0, 5)) {
      tl.tidy(() => {
        for (let i = 0; i < 2; i++) traced(tl.ones([batch, side]));
        expect(prepared() - before).toEqual(copy);
        scale.assignAdd(tl.ones([side]));
        expect(prepared()).toBeLessThanOrEqual(before);
      });
    }
  });

  test('is packed for eager products too, both ways round, until the weight is freed', () => {
    const [x, w] = [dice.tensor([4, 256]), dice.tensor([256, 256])];
    const before = prepared();
    for (let i = 0; i < 2; i++)
      tl.tidy(() => void tl.matmul(tl.matmul(x, w), w, { transposeB: true }));
    expect(prepared() - before).toBe(2 * 256 * 256 * 4);
    w.dispose();
    expect(prepared()).toBe(before);
  });
});

test('a change to any one input of a folded batch normalization reaches every plan', () => {
  const filter = weights(3, 3, 16, 16);
  const [mean, offset, scale] = [weights(16), weights(16), weights(16)];
  const variance = tl.variable(dice.tensor([16], 0.5));
  const block = (x: tl.Tensor) =>
    tl.batchNormalization(tl.conv2d(x, filter), mean, variance, { offset, scale });
  const traced = tl.trace(block);
  const inputs = [1, 2].map((batch) => dice.tensor([batch, 5, 5, 16]));
  for (const changed of [scale, offset, mean, variance, filter]) {
    for (const x of [...inputs, ...inputs]) traced(x);
    changed.assignAdd(tl.fill(changed.shape as number[], 0.25));
    for (const x of inputs) expectClose(traced(x), block(x));
  }
});

test.each(['float16', 'bfloat16'] as const)('%s weights are widened once', async (dtype) => {
  const [w, filter, x] = [
    [64, 64],
    [3, 3, 64, 4],
    [2, 3, 3, 64],
  ].map((shape) => tl.cast(dice.tensor(shape), dtype));
  const kernel = tl.tidy(() => tl.variable(tl.negative(w)));
  const block = (x: tl.Tensor, kernel: tl.Tensor, filter: tl.Tensor) =>
    tl.conv2d(tl.einsum('abcd,de->abce', tl.matmul(x, kernel), kernel), filter);
  const traced = tl.trace((x: tl.Tensor) => block(x, kernel.read(), filter));
  const wide = (value: tl.Tensor | tl.Variable) => tl.cast(value, 'float32');
  const roundedOnce = () => tl.cast(block(wide(x), wide(kernel), wide(filter)), dtype).data();
  for (let round = 0; round < 2; round++) {
    const [wanted, before] = [tl.tidy(roundedOnce), prepared()];
    expect(traced(x).data()).toEqual(wanted);
    expect(prepared() - before).toBeGreaterThanOrEqual(64 * 64 * 4);
    const { nodes } = await tl.profile(() => traced(x));
    expect(Math.max(...nodes.map(({ bytes }) => bytes))).toBe(x.size * 4);
    kernel.assignSub(w);
  }
});

test('two functions that differ only in a constant share nothing', () => {
  const [w, x] = [weights(64, 64), dice.tensor([2, 64])];
  const layers = [2, 3].map((n) => (x: tl.Tensor) => tl.matmul(x, tl.pow(tl.abs(w), n)));
  const traced = layers.map((layer) => tl.trace(layer));
  for (const i of [0, 1, 0, 1]) expectClose(traced[i](x), layers[i](x));
});

test('2.2 GB of scaled weights run again and again, and prepared copies give way', () => {
  const [side, count] = [4096, 34];
  const layers = Array.from({ length: count }, () =>
    tl.tidy(() => tl.variable(tl.fill([side, side], 2 / side))),
  );
  const half = tl.variable(tl.fill([side], 0.5));
  const traced = tl.trace((x: tl.Tensor) =>
    layers.reduce((y, w) => tl.mul(tl.matmul(y, w), half), x),
  );
  const check = () =>
    expect(
      tl.tidy(() =>
        traced(tl.ones([2, side]))
          .slice('1, 9')
          .array(),
      ),
    ).toBe(1);
  check();
  check();
  const held = prepared();
  expect(held).toBeGreaterThan(500 * MIB);
  // More than is free beside them, in variables, since idle tensors would be spilled.
  const others = Array.from({ length: 24 }, () =>
    tl.tidy(() => tl.variable(tl.zeros([side, side]))),
  );
  expect(prepared()).toBeLessThan(held / 2);
  check();
  for (const w of [...others, ...layers]) w.dispose();
});
