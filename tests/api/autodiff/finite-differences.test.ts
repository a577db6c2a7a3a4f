// Seeded random programs, whose gradients must agree with central differences.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { range } from '../support/indexing.js';
import { expectNear, MODES } from '../support/training.js';

beforeAll(() => tl.init());

const [ROWS, COLUMNS] = [4, 3];
const NUM_PROGRAMS = 150;
const STEP = 1e-6;

/** A Lehmer generator, for numbers in (0, 1). */
function generator(seed: number): () => number {
  let state = (seed + 1) * 1_000_003;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/** Each maps two matrices to a third of the same shape. `ids` are rows, and may repeat. */
type Layer = (a: tl.Tensor, b: tl.Tensor, ids: number[]) => tl.Tensor;

const positive = (x: tl.Tensor) => tl.add(tl.square(x), 1);

const LAYERS: Layer[] = [
  (a, b) => tl.add(a, b),
  (a, b) => tl.mul(a, tl.sigmoid(b)),
  (a, b) => tl.div(a, positive(b)),
  (a, b) => tl.pow(positive(a), tl.tanh(b)),
  (a, b) => tl.maximum(a, tl.cos(b)),
  (a, b) => tl.sub(tl.log(positive(a)), tl.rsqrt(positive(b))),
  (a, b) => tl.where(tl.greater(a, 0.1), tl.softplus(a), tl.elu(b)),
  (a, b) => tl.squaredDifference(tl.erf(a), tl.reduceMean(b, { axis: 0 })),
  (a, b) => tl.mul(tl.softmax(a), tl.reduceMax(b, { axis: 1, keepDims: true })),
  (a, b) => tl.add(tl.logSoftmax(a), tl.reduceProd(tl.sin(b), { axis: 0 })),
  (a, b) => tl.tanh(tl.matmul(a, tl.matmul(b, a, { transposeA: true }))),
  (a, b) => tl.sin(tl.einsum('ij,kj,kl->il', a, b, a)),
  (a, b) => tl.add(tl.cumsum(a), tl.reshape(tl.transpose(b), [ROWS, COLUMNS])),
  (a, _, ids) => tl.gather(a, ids),
  (a, b, ids) => tl.sub(tl.gather(tl.mul(a, 2), ids), tl.gather(b, ids.toReversed())),
  (a, _, ids) =>
    tl.gather(
      a,
      ids.slice(1).map((id) => id % COLUMNS),
      { axis: 1 },
    ),
  (a, _, ids) =>
    tl.gather(
      a,
      ids.map((id) => [id % COLUMNS, 0, 1]),
      { axis: 1, batchDims: 1 },
    ),
  (a, _, ids) =>
    tl.gatherNd(
      a,
      ids.map((id) => [id]),
    ),
  (a, b, ids) =>
    tl.tensorScatterNdAdd(
      a,
      ids.map((id) => [id]),
      b,
    ),
  (a, _, ids) => tl.unsortedSegmentSum(a, ids, ROWS),
  (a, b) => tl.concat([a.slice('::-2'), b.slice('1:3, ::-1')], 0),
  (a, b) => a.withSlice('1::2, :2', b.slice('0, 1:')),
  (a, b) =>
    tl.add(
      tl.pad(a.slice('1:'), [
        [1, 0],
        [0, 0],
      ]),
      tl.tile(b.slice(':2'), [2, 1]),
    ),
  (a, b) =>
    tl.cond(
      tl.greater(tl.reduceSum(a), 0.1),
      () => tl.mul(a, b),
      () => tl.sin(b),
    ),
  (a, b, ids) =>
    tl.whileLoop(
      (i) => tl.less(i, ids[0]),
      (i, y) => [tl.add(i, 1), tl.tanh(tl.add(y, tl.gather(b, i)))],
      [0, a],
    )[1],
];

/** Each layer reads the one before it and any other, so values are shared. */
function makeProgram(random: () => number): (inputs: tl.Tensor[]) => tl.Tensor {
  const below = (limit: number) => Math.floor(random() * limit);
  const steps = range(1 + below(5)).map((depth) => ({
    layer: LAYERS[below(LAYERS.length)],
    other: below(depth + 2),
    ids: range(ROWS).map(() => below(ROWS)),
  }));
  const weights = range(ROWS).map(() => range(COLUMNS).map(random));
  return (inputs) => {
    const values = [...inputs];
    for (const { layer, other, ids } of steps)
      values.push(layer(values.at(-1)!, values[other], ids));
    return tl.reduceSum(tl.mul(values.at(-1)!, weights));
  };
}

const toInputs = (point: number[]) =>
  tl.unstack(tl.tensor(point, { shape: [2, ROWS, COLUMNS], dtype: 'float64' }));

describe.each(MODES)('%s', (_, prepare) => {
  test.each(range(NUM_PROGRAMS))('program %i', (seed) => {
    const random = generator(seed);
    const program = makeProgram(random);
    const point = range(2 * ROWS * COLUMNS).map(() => 2 * random() - 1);
    const moved = (index: number, by: number) =>
      tl.tidy(() => program(toInputs(point.with(index, point[index] + by))).array() as number);
    const slopes = point.map((_, i) => (moved(i, STEP) - moved(i, -STEP)) / (2 * STEP));
    const differentiate = prepare((...inputs) => {
      const { grads } = tl.valueAndGrads(() => program(inputs), inputs);
      return tl.stack(grads.map((each, i) => each ?? tl.zerosLike(inputs[i])));
    });
    expect(slopes.some((slope) => Math.abs(slope) > 1e-4)).toBe(true);
    expectNear(differentiate(...toInputs(point)), slopes, 1e-6);
  });
});
