// How a model was compiled, in files that we cannot wholly honour and in those of TensorFlow.js.

import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import * as tl from 'tensorloom';
import { afterEach, beforeAll, expect, test, vi } from 'vitest';

import { refusal } from '../support/errors.js';
import { expectNumbers } from '../support/keras-training.js';

const { input, layers, sequential } = tl.keras;

beforeAll(() => tl.init());
afterEach(() => void vi.restoreAllMocks());

const load = (...args: Parameters<typeof tl.loadModel>) =>
  tl.loadModel(...args) as Promise<tl.keras.KerasModel>;

function doubling(options: tl.keras.CompileOptions) {
  const model = sequential([input({ shape: [1] }), layers.dense(1, { useBias: false })]);
  model.setWeights([[[2]]]);
  model.compile(options);
  return model;
}

async function fileWith(changes: object): Promise<Uint8Array> {
  using model = doubling({ optimizer: 'sgd', loss: 'mse' });
  const files = unzipSync(await model.save({ format: 'keras' }));
  const config = JSON.parse(strFromU8(files['config.json']));
  Object.assign(config.compile_config, changes);
  return zipSync({ ...files, 'config.json': strToU8(JSON.stringify(config)) });
}

const OWN_LOSS = { module: 'builtins', class_name: 'function', config: 'cubed' };

test.each([
  [{ loss: OWN_LOSS }, 'Unknown loss "cubed"'],
  [{ metrics: [{ class_name: 'Bleu', config: {} }] }, 'Unknown metric "Bleu"'],
  [{ optimizer: { class_name: 'Muon', config: {} } }, 'Unknown optimizer "Muon"'],
  [{ optimizer: { class_name: 'SGD', config: { use_ema: true } } }, 'use_ema is not supported'],
  [{ optimizer: { class_name: 'SGD', config: { learning_rate: OWN_LOSS } } }, 'schedule'],
  [{ loss: [[7]] }, 'Unknown loss'],
])('a file with %j predicts, and fit says what is missing', async (changes, text) => {
  using model = await load(await fileWith(changes));
  expect(model.predict([3]).array()).toEqual([[6]]);
  await expect(model.fit([3], [0])).rejects.toEqual(refusal('FAILED_PRECONDITION', text));
  await expect(model.evaluate([3], [0])).rejects.toEqual(refusal('FAILED_PRECONDITION', text));
  model.compile({ loss: 'mae' });
  expect((await model.evaluate([3], [0])).loss).toBe(6);
});

test('customObjects supplies a loss', async () => {
  const cubed = (y: tl.Tensor, p: tl.Tensor) => tl.pow(tl.sub(p, y), 3);
  using model = await load(await fileWith({ loss: OWN_LOSS }), { customObjects: { cubed } });
  expect((await model.evaluate([1, 2], [0, 0])).loss).toBe(36);
});

test("a loss in JavaScript is saved by name, and the optimizer's state with it", async () => {
  const mse = (y: tl.Tensor, p: tl.Tensor) => tl.pow(tl.sub(p, y), 4);
  using model = doubling({ optimizer: 'adam', loss: mse });
  await model.trainOnBatch([1], [0]);
  const bytes = await model.save({ format: 'keras' });
  using bare = await load(bytes);
  await expect(bare.fit([1], [1])).rejects.toThrow('Custom>mse');
  // A model that could not use its loss passes it on.
  using loaded = await load(await bare.save({ format: 'keras' }), { customObjects: { mse } });
  for (const each of [model, loaded]) await each.trainOnBatch([2], [0]);
  expect(loaded.weights[0].array()).toEqual(model.weights[0].array());
});

test('a schedule in JavaScript is saved as its current rate', async () => {
  using optimizer = new tl.optimizers.Adam({
    learningRate: (step) => tl.div(0.5, tl.add(step, 1)),
  });
  using model = doubling({ optimizer, loss: 'mse' });
  await model.trainOnBatch([1], [0]);
  using loaded = await load(await model.save({ format: 'keras' }));
  expect(loaded.optimizer!.learningRate).toBe(0.25);
  for (const each of [model, loaded]) await each.trainOnBatch([2], [0]);
  expect(loaded.weights[0].array()).toEqual(model.weights[0].array());
});

test("a loaded model makes no optimizer's state until it is trained", async () => {
  using model = doubling({ optimizer: 'adam', loss: 'mse' });
  await model.trainOnBatch([1], [0]);
  const bytes = await model.save({ format: 'keras' });
  const before = tl.memory().numTensors;
  using loaded = await load(bytes);
  expect(tl.memory().numTensors - before).toBeLessThanOrEqual(1);
  expect(loaded.optimizer!.variables.map((each) => each.array())).toEqual(
    model.optimizer!.variables.map((each) => each.array()),
  );
});

// The weight is 2 and its gradient 4. The slots are in TensorFlow.js's order.
test.each([
  ['Momentum', { momentum: 0.5, useNesterov: false }, [6], 2 - 0.1 * (0.5 * 6 + 4)],
  [
    'RMSProp',
    { decay: 0.5, momentum: 0.5, epsilon: 0, centered: false },
    [2, 1],
    2 - 0.5 - 0.4 / 3,
  ],
  ['Adam', { beta1: 0.5, beta2: 0.5, epsilon: 0 }, [2, 2], 2 - 0.1 / Math.sqrt(0.75)],
])("goes on from TensorFlow.js's %s", async (class_name, settings, slots, expected) => {
  const dense = { name: 'd', units: 1, use_bias: false, batch_input_shape: [null, 1] };
  const slot = (_: number, i: number) => ({
    name: `d/kernel/${i}`,
    shape: [1, 1],
    dtype: 'float32',
    group: 'optimizer',
  });
  const weights = [
    { name: 'd/kernel', shape: [1, 1], dtype: 'float32' },
    { name: 'iter', shape: [], dtype: 'int32', group: 'optimizer' },
    ...slots.map(slot),
  ];
  const values = Float32Array.of(2, 0, ...slots);
  new Int32Array(values.buffer)[1] = 1;
  const json = {
    modelTopology: {
      class_name: 'Sequential',
      config: { layers: [{ class_name: 'Dense', config: dense }] },
    },
    weightsManifest: [{ paths: ['weights.bin'], weights }],
    trainingConfig: {
      loss: 'mean_squared_error',
      metrics: ['mae'],
      optimizer_config: { class_name, config: { learningRate: 0.1, ...settings } },
    },
  };
  using model = await load(
    new Map([
      ['model.json', strToU8(JSON.stringify(json))],
      ['weights.bin', new Uint8Array(values.buffer)],
    ]),
  );
  expect({ ...(await model.trainOnBatch([1], [0])) }).toEqual({ loss: 4, mae: 2 });
  expectNumbers(model.weights[0].array(), expected);
});
