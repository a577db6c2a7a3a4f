// What a plan for the GPU puts into the dispatch of a product or a convolution.
import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { expectClose, opsOf } from '../api/support/plans.js';
import { Dice } from '../api/support/random-graph.js';
import { hasGpu } from './support/adapter.mjs';
import { countCalls } from './support/calls.mjs';

const dice = new Dice(1);
const convolve = (input, filter) =>
  tl.rawOps.Conv2D({ input, filter, strides: [1, 1, 1, 1], padding: 'SAME' });

/** Runs `model` in a session on the GPU, compares it with eager ops, and counts its dispatches. */
async function dispatchesOf(model, shapes, dtype = 'float32') {
  const inputs = shapes.map((shape) => tl.cast(dice.tensor(shape), dtype));
  const graph = new tl.Graph();
  const fed = graph.asDefault(() => shapes.map((shape) => tl.placeholder(dtype, { shape })));
  const fetched = graph.asDefault(() => model(...fed));
  using session = new tl.Session(graph, { device: 'webgpu' });
  const feeds = new Map(fed.map((each, i) => [each, inputs[i]]));
  const run = async () => (await session.runAsync(fetched, feeds)).toCpu();
  expectClose(tl.cast(await run(), 'float32'), tl.cast(model(...inputs), 'float32'));
  const { dispatchWorkgroups, mapAsync } = await countCalls(run);
  expect(mapAsync).toBe(1);
  return dispatchWorkgroups;
}

describe.skipIf(!hasGpu)('the dispatch of a product', { timeout: 60_000 }, () => {
  const dense = [[6, 4], [4, 8], [8]];
  const swish = (y) => tl.mul(y, tl.sigmoid(y));

  test('takes in views, a bias and an activation that uses its value twice', async () => {
    const model = (x, w, b) => swish(tl.reshape(tl.add(tl.matmul(x, w), b), [2, 24]));
    expect(await dispatchesOf(model, dense)).toBe(1);
  });

  test('takes in a residual and a hard swish after a convolution', async () => {
    const model = (x, w) => {
      const y = tl.add(convolve(x, w), x);
      return tl.div(tl.mul(y, tl.relu6(tl.add(y, 3))), 6);
    };
    expect(
      await dispatchesOf(model, [
        [1, 4, 4, 3],
        [3, 3, 3, 3],
      ]),
    ).toBe(1);
  });

  test('rounds float16 after each op, as the CPU does', async () => {
    const model = (x, w, b) => tl.relu(tl.add(tl.matmul(tl.round(x), w), tl.mul(b, 64)));
    const whole = (x, w, b) => model(tl.mul(x, 8), w, b);
    expect(await dispatchesOf(whole, dense, 'float16')).toBe(3);
  });

  test('reads and writes the heads of attention where they lie', async () => {
    const heads = (x) => tl.transpose(x, { perm: [0, 2, 1, 3] });
    const model = (q, k, v) => {
      const scores = tl.matmul(heads(q), tl.transpose(k, { perm: [0, 2, 3, 1] }));
      return heads(tl.matmul(tl.mul(scores, 0.5), heads(v)));
    };
    expect(await dispatchesOf(model, Array(3).fill([2, 5, 3, 4]))).toBe(2);
  });

  test('leaves out what repeats its sums, or needs them elsewhere', async () => {
    const repeated = (x, w, b) => tl.add(tl.matmul(x, w), b);
    expect(
      await dispatchesOf(repeated, [
        [6, 4],
        [4, 8],
        [2, 1, 8],
      ]),
    ).toBe(2);
    const shared = (x, w, b) => {
      const y = tl.add(tl.matmul(x, w), b);
      return tl.matmul(tl.relu(y), y, { transposeB: true });
    };
    expect(await dispatchesOf(shared, dense)).toBe(3);
  });

  test('leaves out what needs too many buffers', async () => {
    const model = (x, w, ...terms) => terms.reduce((y, term) => tl.add(y, term), tl.matmul(x, w));
    expect(await dispatchesOf(model, [[6, 4], [4, 8], ...Array(6).fill([8])])).toBe(2);
  });

  test.each([
    ['folded into weights on the CPU', 'cpu', 0],
    ['that would lose digits if it were folded', 'cpu', 1e4],
    ['of weights on the GPU, without waiting for them', 'webgpu', 0],
  ])('takes in batch normalization %s', async (_, device, shift) => {
    const values = [dice.tensor([3, 3, 4, 4]), dice.tensor([4], 1), dice.tensor([4], shift)];
    const layer = (x, [filter, variance, mean]) =>
      tl.relu(tl.add(tl.mul(tl.sub(convolve(x, filter), mean), tl.rsqrt(variance)), mean));
    const weights = values.map((value) => tl.variable(value.to(device)));
    const traced = tl.trace((x) => layer(x, weights));
    const x = dice.tensor([1, 4, 4, 4]);
    const run = () => traced(x.to('webgpu')).toCpu();
    for (let round = 0; round < 2; round++) {
      expectClose(await run(), layer(x, values));
      expect(await opsOf(run)).toEqual(['Conv2D+_ApplyScales+Relu']);
      expect((await countCalls(run)).dispatchWorkgroups).toBe(1);
      values[1] = tl.add(values[1], 1);
      weights[1].assign(values[1].to(device));
    }
  });
});
