// The planner's rewrites: that they happen, and that nothing but speed shows them.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { expectClose, opsOf } from '../support/plans.js';
import { Dice, RandomGraph } from '../support/random-graph.js';

beforeAll(() => tl.init());

const dice = new Dice(1);

/** Traces `fn`, checks it against eager execution, and gives the ops of a later call. */
async function planOf(fn: (x: tl.Tensor) => tl.Tensor, shape: number[]): Promise<string[]> {
  const x = dice.tensor(shape);
  const traced = tl.trace(fn);
  expectClose(traced(x), fn(x));
  return opsOf(() => traced(x));
}

const weights = (...shape: number[]) => tl.variable(dice.tensor(shape));
const positive = (size: number) => tl.variable(dice.tensor([size], 0.5));

test('random graphs give the same results with passes on and off', () => {
  for (let seed = 0; seed < 200; seed++) {
    const dice = new Dice(seed);
    const batch = dice.pick([null, null, 2]);
    const random = new RandomGraph(dice, batch);
    using on = new tl.Session(random.graph);
    using off = new tl.Session(random.graph, { optimize: false });
    const fetches = [random.values.at(-1)!.x];
    if (dice.below(2) === 0) fetches.push(dice.pick(random.values).x);
    // A batch of one is broadcast against the other input's.
    for (const sizes of [
      [2, 2],
      [2, 2],
      [1, 3],
      [3, 1],
      [0, 0],
      [1, 1],
    ]) {
      tl.tidy(() => {
        const feeds = new Map(
          random.inputs.map(({ x, side, channels }, i) => [
            x,
            dice.tensor([batch ?? sizes[i], side, side, channels]),
          ]),
        );
        const expected = off.run(fetches, feeds);
        on.run(fetches, feeds).forEach((got, i) => expectClose(got, expected[i], `seed ${seed}`));
        if (random.variables.length === 0 || dice.below(2) === 0) return;
        const { variable, low } = dice.pick(random.variables);
        variable.assign(dice.tensor(variable.shape as number[], low));
      });
    }
    random.dispose();
  }
}, 120_000);

describe('fusion', () => {
  test('makes one step of a pad, a convolution, batch normalization, a residual and ReLU', async () => {
    const [filter, mean, variance] = [weights(3, 3, 8, 8), weights(8), positive(8)];
    const block = (x: tl.Tensor) => {
      const sums = tl.conv2d(
        tl.pad(x, [
          [0, 0],
          [2, 0],
          [1, 1],
          [0, 0],
        ]),
        filter,
      );
      return tl.relu(tl.add(tl.batchNormalization(sums, mean, variance), x));
    };
    expect(await planOf(block, [2, 5, 5, 8])).toEqual(['Conv2D+_ApplyScales+AddV2+Relu']);
  });

  test('sees through reshapes, transposes and a dense einsum', async () => {
    const [w, heads, bias] = [weights(6, 12), weights(6, 3, 4), weights(3, 4)];
    const reshaped = (x: tl.Tensor) =>
      tl.add(tl.reshape(tl.matmul(tl.transpose(x), w), [-1, 3, 4]), bias);
    expect(await planOf(reshaped, [6, 5])).toEqual(['MatMul+AddV2']);
    const projected = (x: tl.Tensor) => tl.add(tl.einsum('abc,cde->abde', x, heads), bias);
    expect(await planOf(projected, [2, 5, 6])).toEqual(['Einsum+AddV2']);
  });

  test('makes a dilated convolution of one between SpaceToBatchND and its inverse', async () => {
    const filter = weights(3, 3, 2, 4);
    const dilated = (x: tl.Tensor) => {
      const blocks = tl.conv2d(
        tl.spaceToBatch(
          x,
          [2, 3],
          [
            [2, 3],
            [3, 3],
          ],
        ),
        filter,
      );
      return tl.batchToSpace(
        blocks,
        [2, 3],
        [
          [0, 1],
          [0, 0],
        ],
      );
    };
    expect(await planOf(dilated, [2, 5, 6, 2])).toEqual(['Conv2D']);
  });

  test.each([[[3]], [[700, 3]], [[2, 1, 3]], [[700, 1]], [[2, 700, 1]], [[]]])(
    'joins element-wise ops with an operand of shape %j',
    async (shape) => {
      const operand = weights(...shape);
      const chain = (x: tl.Tensor) => tl.mul(tl.tanh(tl.sub(x, operand)), x);
      expect(await planOf(chain, [2, 700, 3])).toEqual(['Sub+Tanh+Mul']);
    },
  );

  const [gamma, beta] = [2, 3].map((seed) => () => new Dice(seed).tensor([1, 37]));
  test.each<[string, (x: tl.Tensor, mean: tl.Tensor, variance: tl.Tensor) => tl.Tensor]>([
    [
      'Keras',
      (x, mean, variance) => {
        const factor = tl.mul(tl.rsqrt(tl.add(variance, 0.1)), gamma());
        return tl.add(tl.mul(x, factor), tl.add(tl.mul(tl.negative(mean), factor), beta()));
      },
    ],
    ['a textbook', (x, mean, variance) => tl.div(tl.sub(x, mean), tl.sqrt(tl.add(variance, 0.1)))],
  ])('makes one step of layer normalization as %s spells it', async (_, finish) => {
    const normalize = (x: tl.Tensor) => {
      const { mean, variance } = tl.moments(x, { axis: -1, keepDims: true });
      return finish(x, mean, variance);
    };
    expect(await planOf(normalize, [3, 5, 37])).toEqual([expect.stringMatching(/^Mean\+/)]);
  });

  test('normalizes rows of one, which the scale and offset widen', async () => {
    const both = dice.tensor([5]);
    const normalize = (x: tl.Tensor) => {
      const { mean, variance } = tl.moments(x, { axis: -1, keepDims: true });
      return tl.add(tl.mul(tl.div(tl.sub(x, mean), tl.sqrt(tl.add(variance, 0.1))), both), both);
    };
    expect(await planOf(normalize, [300, 1])).toEqual([expect.stringMatching(/^Mean\+/)]);
  });

  test('does not take a formula that is nearly layer normalization for it', async () => {
    const nearly = (x: tl.Tensor) => {
      const { mean, variance } = tl.moments(x, { axis: -1, keepDims: true });
      return tl.div(tl.sub(x, mean), tl.add(tl.sqrt(variance), 0.1));
    };
    expect(await planOf(nearly, [4, 20])).toContain('Mean');
  });

  test('finds GELU in both its exact forms, to within a rounding of its input', async () => {
    const x = tl.range(-12, 12, { delta: 1 / 64 });
    const byErf = (x: tl.Tensor) =>
      tl.mul(tl.mul(0.5, x), tl.add(1, tl.erf(tl.div(x, Math.SQRT2))));
    const exact = tl.gelu(tl.cast(x, 'float64'));
    for (const gelu of [tl.trace((x: tl.Tensor) => tl.gelu(x)), tl.trace(byErf)]) {
      const error = tl.abs(tl.sub(tl.cast(gelu(x), 'float64'), exact));
      const bound = tl.mul(tl.abs(tl.cast(x, 'float64')), 3e-7);
      expect(tl.reduceAll(tl.lessEqual(error, bound)).array()).toBe(true);
      expect(await opsOf(() => gelu(x))).toEqual([expect.stringMatching(/^_Gelu/)]);
    }
  });

  test("keeps the digits of GELU's negative tail, where the graph does", () => {
    const x = tl.range(-12, 0, { delta: 1 / 64 });
    const ratio = tl.div(tl.trace((x: tl.Tensor) => tl.gelu(x))(x), tl.gelu(x));
    expect(tl.reduceMax(tl.abs(tl.sub(ratio, 1))).array()).toBeLessThan(3e-5);
  });

  test.each([0.1, 1e-7 / 3])('subtracts a large mean before it scales by %d', (factor) => {
    const [w, mean, scale] = [[[1, 1]], [3, 3], [factor, factor]].map((x) => tl.variable(x));
    const standardise = (x: tl.Tensor) => tl.mul(tl.sub(tl.matmul(x, w), mean), scale);
    const normalize = (x: tl.Tensor) => {
      const sums = tl.conv2d(tl.reshape(x, [1, 1, 1, 1]), tl.reshape(w, [1, 1, 1, 2]));
      const inputs = { x: sums, mean, scale, offset: [0, 0], variance: [1, 1] };
      return tl.rawOps.FusedBatchNormV3({ ...inputs, epsilon: 0, is_training: false }).y;
    };
    for (const layer of [tl.trace(standardise), tl.trace(normalize)]) {
      // The plan is made while the mean is small.
      mean.assign([3, 3]);
      expect(Number(layer(tl.tensor([[5]])).data()[0]) / factor).toBeCloseTo(2, 5);
      mean.assign([1e7, 1e7]);
      expect(layer(tl.tensor([[1e7 + 2]])).data()[0]).toBe(2 * Math.fround(factor));
      w.assign([[1e7 + 2, 1e7 + 2]]);
      expect(layer(tl.tensor([[1]])).data()[0]).toBe(2 * Math.fround(factor));
      w.assign([[1, 1]]);
    }
  });

  test('adds what follows a product in the order written', () => {
    const [w, large, small] = [[[1, 1]], [-1e7, -1e7], [0.25, 0.25]].map((x) => tl.variable(x));
    const x = tl.tensor([[1e7], [1e7]]);
    const residual = tl.trace((x: tl.Tensor, y: tl.Tensor) =>
      tl.add(tl.add(tl.matmul(x, w), y), small),
    );
    expect([...residual(x, tl.fill([2, 2], -1e7)).data()]).toEqual([0.25, 0.25, 0.25, 0.25]);
    const shifted = tl.trace((x: tl.Tensor) =>
      tl.add(tl.add(tl.mul(tl.matmul(x, w), [1, 1]), large), small),
    );
    expect([...shifted(x).data()]).toEqual([0.25, 0.25, 0.25, 0.25]);
  });

  test('folds sizes that the declared shapes settle', async () => {
    const flatten = (x: tl.Tensor) =>
      tl.reshape(x, tl.stack([tl.rawOps.Shape({ input: tl.exp(x) }).slice('0'), -1]));
    expect(await planOf(flatten, [2, 3, 4])).toEqual(['Exp', 'Reshape']);
  });

  test('leaves every node fetchable, and an error naming the node at fault', () => {
    using graph = new tl.Graph();
    graph.asDefault(() => {
      const [x, y] = ['x', 'y'].map((name) => tl.placeholder('float32', { name }));
      const sum = tl.add(tl.matmul(x, tl.ones([2, 2]), { name: 'product' }), y, { name: 'sum' });
      tl.negative(tl.mul(tl.relu(sum), x, { name: 'gated' }), { name: 'out' });
    });
    using session = new tl.Session(graph);
    const feeds = { x: [[1, 2]], y: [[1, -5]] };
    expect(session.run('out:0', feeds).array()).toEqual([[-4, -0]]);
    expect(session.run(['out:0', 'sum:0'], feeds)[1].array()).toEqual([[4, -2]]);
    const failing = (x: number[][], y: number[][]) => () => session.run('out', { x, y });
    expect(failing([[1, 2, 3]], [[1]])).toThrow(invalid(/\d rows \[op \w+, node 'product'\]$/));
    expect(failing([[1, 2]], [[1, 2, 3]])).toThrow(invalid(/^[^']*node 'sum'\]$/));
    expect(graph.operations.map(({ type }) => type).join()).not.toContain('+');
  });
});

test('a loop updates its cache in place', async () => {
  const [rows, columns] = [50, 5000];
  const decode = tl.trace((first: tl.Tensor) => {
    const body = (i: tl.Tensor, cache: tl.Tensor) => {
      const [from, at, to] = [-1, 0, 1].map((offset) => tl.stack([tl.add(i, offset)]));
      const row = tl.add(tl.mul(tl.stridedSlice(cache, from, at, [1]), 1), 1);
      return [tl.add(i, 1), tl.tensorStridedSliceUpdate(cache, at, to, [1], row)];
    };
    const start = tl.tile(first, [rows, 1]);
    return tl.whileLoop((i) => tl.less(i, rows), body, [1, start])[1];
  });
  const first = tl.zeros([1, columns]);
  decode(first);
  const before = tl.memory().numBytes;
  const { result, peakBytes } = await tl.profile(() => decode(first));
  expect(result.slice('-1, -1').array()).toBe(rows - 1);
  // A copy would have been alive beside the cache as the update finished.
  expect(peakBytes - before).toBeLessThan(1.2 * rows * columns * 4);
});
