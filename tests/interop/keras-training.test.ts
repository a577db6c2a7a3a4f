// The same models, from the same weights, take the same steps here and in Keras 3.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

import { expectNumbers } from '../api/support/keras-training.js';
import { runPython } from './support/tensorflow.js';

const { input, layers, losses, metrics, sequential } = tl.keras;
const { schedules } = tl.optimizers;

type Model = tl.keras.KerasModel;
type Batch = Record<'x' | 'y' | 'sampleWeight', tl.Tensor>;
type Logs = Record<string, number>;

const NUM_STEPS = 20;
const SIZE = 6;

const classes = (count: number, ...shape: number[]) =>
  tl.floor(tl.random.uniform([SIZE, ...shape], { maxval: count }));
const reals = (...shape: number[]) => tl.random.normal([SIZE, ...shape]);
const weights = (...shape: number[]) => tl.random.uniform([SIZE, ...shape], { maxval: 2 });
const softmax = () => layers.dense(3, { activation: 'softmax' });

// train_keras.py has each of these too.
const MODELS: Record<string, [() => Model, () => Batch]> = {
  convolutional: [
    () =>
      sequential([
        input({ shape: [8, 8, 2] }),
        layers.conv2d(4, 3, { padding: 'same', useBias: false, kernelRegularizer: 'l2' }),
        layers.batchNormalization({ momentum: 0.8 }),
        layers.reLU(),
        layers.maxPooling2d(),
        layers.flatten(),
        softmax(),
      ]),
    () => ({ x: reals(8, 8, 2), y: classes(3), sampleWeight: weights() }),
  ],
  recurrent: [
    () =>
      sequential([
        input({ shape: [null], dtype: 'int32' }),
        layers.embedding(31, 4, { maskZero: true }),
        layers.lstm(5, { returnSequences: true }),
        softmax(),
      ]),
    () => {
      const isReal = tl.less(tl.range(5, { dtype: 'float32' }), tl.add(classes(5, 1), 1));
      // No id repeats. On TensorFlow, Keras 3's Adam squares the gradients of repeats before it sums
      // them, unlike its own dense rule, which is ours.
      const ids = tl.reshape(tl.random.shuffle(tl.range(1, 31)), [SIZE, 5]);
      return { x: tl.where(isReal, ids, 0), y: classes(3, 5), sampleWeight: weights(5) };
    },
  ],
  attention: [
    () => {
      const x = input({ shape: [5, 4] });
      // The keys' bias has no gradient but rounding, which Adam would magnify.
      const attended = layers
        .multiHeadAttention(2, 3, { useBias: false })
        .apply(x, x, { useCausalMask: true });
      const normal = layers.layerNormalization().apply(layers.add().apply([x, attended]));
      const outputs = softmax().apply(layers.globalAveragePooling1d().apply(normal));
      return tl.keras.model({ inputs: x, outputs });
    },
    () => ({ x: reals(5, 4), y: classes(3), sampleWeight: weights() }),
  ],
};

/** Other ways to compile, each of which Keras must take from our file. */
const COMPILED: Record<string, () => tl.keras.CompileOptions> = {
  'RMSprop and metrics': () => ({
    optimizer: new tl.optimizers.RMSProp({ momentum: 0.5, centered: true, clipValue: 1 }),
    loss: losses.binaryFocalCrossentropy({ gamma: 1 }),
    metrics: [
      'binaryAccuracy',
      metrics.auc({ curve: 'PR' }),
      metrics.fBetaScore({ beta: 2 }),
      'r2_score',
    ],
  }),
  'SGD on a schedule': () => ({
    optimizer: new tl.optimizers.SGD({ learningRate: schedules.cosineDecay(1, 9), momentum: 0 }),
    loss: 'meanSquaredError',
    lossWeights: 2,
  }),
  Nadam: () => ({ optimizer: 'nadam', loss: 'bce' }),
  Adagrad: () => ({
    optimizer: new tl.optimizers.Adagrad({ learningRate: 1, epsilon: 0.1 }),
    loss: 'huber',
  }),
  'mixed float16': () => ({ optimizer: 'adamw', loss: 'mae' }),
};

async function train(model: Model, batches: Batch[]): Promise<Logs[]> {
  const all = [];
  for (const { x, y, sampleWeight } of batches) {
    const logs = Object.entries(await model.trainOnBatch(x, y, { sampleWeight }));
    all.push(
      Object.fromEntries(logs.map(([key, value]) => [key, [value].flat().reduce((a, b) => a + b)])),
    );
  }
  return all;
}

function expectSameLogs(actual: Logs[], expected: Logs[], tolerance = 1e-4): void {
  const keys = Object.keys(expected[0]).sort();
  expect(Object.keys(actual[0]).sort()).toEqual(keys);
  const numbersIn = (all: Logs[]) => all.map((logs) => keys.map((key) => logs[key]));
  expectNumbers(numbersIn(actual), numbersIn(expected), tolerance);
}

const folder = mkdtempSync(join(tmpdir(), 'tensorloom-'));
const jobs = new Map<string, object>();
const ours = new Map<string, Logs[]>();
let theirs: Map<string, Logs[]>;

async function goOnFromOurFile(name: string, model: Model, batches: Batch[]): Promise<void> {
  const path = join(folder, `${name}.keras`);
  await model.save(path);
  jobs.set(`resumed ${name}`, { path, batches });
  ours.set(`resumed ${name}`, await train(model, batches));
}

beforeAll(async () => {
  await tl.init();
  tl.random.setSeed(1);
  for (const [name, [make, draw]] of Object.entries(MODELS)) {
    using model = make();
    const optimizer = new tl.optimizers.Adam({ learningRate: 0.01 });
    model.compile({
      optimizer,
      loss: 'sparse_categorical_crossentropy',
      weightedMetrics: ['accuracy'],
    });
    const batches = Array.from({ length: NUM_STEPS }, draw);
    jobs.set(name, {
      name,
      weights: model.getWeights(),
      batches,
      path: join(folder, `their ${name}.keras`),
    });
    ours.set(name, await train(model, batches));
    await goOnFromOurFile(name, model, batches.slice(0, 4));
  }
  for (const [name, options] of Object.entries(COMPILED)) {
    const dtype = name === 'mixed float16' ? 'mixed_float16' : 'float32';
    const hidden = layers.dense(4, { dtype, kernelConstraint: 'maxNorm' });
    const last = layers.dense(2, { activation: 'sigmoid', activityRegularizer: 'l1l2' });
    using model = sequential([input({ shape: [3] }), hidden, last]);
    model.compile(options());
    const batches = [0, 1, 2].map(() => ({
      x: reals(3),
      y: classes(2, 2),
      sampleWeight: weights(),
    }));
    await train(model, batches);
    await goOnFromOurFile(name, model, batches);
  }
  const printed = runPython(
    'tests/interop/support/train_keras.py',
    [],
    JSON.stringify([...jobs.values()]),
  );
  const answers: Logs[][] = JSON.parse(printed);
  theirs = new Map([...jobs.keys()].map((key, i) => [key, answers[i]]));
}, 600_000);

afterAll(() => rmSync(folder, { recursive: true }));

describe.each(Object.keys(MODELS))('the %s model', (name) => {
  const resumed = `resumed ${name}`;

  test('has the same losses for 20 steps', () => {
    expect(ours.get(name)).toHaveLength(NUM_STEPS);
    expectSameLogs(ours.get(name)!, theirs.get(name)!);
  });

  test('goes on in Keras from our file', () =>
    expectSameLogs(ours.get(resumed)!, theirs.get(resumed)!));

  test("goes on here from Keras's file", async () => {
    using model = (await tl.loadModel(join(folder, `their ${name}.keras`))) as Model;
    const { batches } = jobs.get(resumed) as { batches: Batch[] };
    expectSameLogs(await train(model, batches), theirs.get(resumed)!);
  });
});

test.each(Object.keys(COMPILED))('Keras goes on with %s', (name) => {
  const key = `resumed ${name}`;
  // float16 keeps about three digits.
  expectSameLogs(ours.get(key)!, theirs.get(key)!, name === 'mixed float16' ? 2e-3 : undefined);
});
