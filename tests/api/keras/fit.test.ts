// compile, fit, evaluate, predict and summary, as a user meets them.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import {
  expectNumbers,
  halves,
  line,
  QUIET,
  slopeOf,
  stepsOf,
  X,
  Y,
} from '../support/keras-training.js';
import { scratchFolder } from '../support/saving.js';

const { callbacks, input, layers, sequential } = tl.keras;

beforeAll(() => tl.init());
afterEach(() => void vi.restoreAllMocks());

describe('fit', () => {
  test('follows a change of trainable', async () => {
    using model = line();
    vi.spyOn(console, 'warn').mockImplementation(() => {});
    const slopes = [];
    for (const trainable of [true, false, true]) {
      model.layers[0].trainable = trainable;
      await model.trainOnBatch(X, Y);
      slopes.push(slopeOf(model));
    }
    expectNumbers(slopes, [0.3, 0.3, 0.555]);
    expect(console.warn).toHaveBeenCalledOnce();
  });

  test('trains on the losses that layers add', async () => {
    class Pull extends tl.keras.Layer {
      call(x: tl.Tensor) {
        this.addLoss(tl.reduceMean(tl.squaredDifference(x, 5)));
        return x;
      }
    }
    using model = line();
    model.add(new Pull());
    model.compile({ optimizer: 'sgd' });
    expect((await model.trainOnBatch([[1]])).loss).toBe(25);
    expectNumbers(slopeOf(model), 0.1);
  });

  test('drops out in training alone, and anew at each step', async () => {
    const dense = layers.dense(1, { kernelInitializer: 'ones' });
    using model = sequential([input({ shape: [64] }), layers.dropout(0.5), dense]);
    model.compile({ optimizer: new tl.optimizers.SGD({ learningRate: 0 }), loss: 'mae' });
    const x = tl.ones([1, 64]);
    const { history } = await model.fit(x, [0], { epochs: 12, validationData: [x, [0]], ...QUIET });
    expect(new Set(history.loss).size).toBeGreaterThan(1);
    expect(new Set(history.val_loss)).toEqual(new Set([64]));
  });

  test('lets timers run, stops on a signal after a whole step, and refuses a second fit', async () => {
    using model = line();
    const controller = new AbortController();
    const onTrainBegin = () => void setTimeout(() => controller.abort());
    const first = model.fit(X, Y, {
      epochs: 1e9,
      signal: controller.signal,
      callbacks: { onTrainBegin },
      ...QUIET,
    });
    await expect(model.fit(X, Y)).rejects.toEqual(
      refusal('FAILED_PRECONDITION', 'already being trained'),
    );
    await expect(first).rejects.toEqual(refusal('CANCELLED'));
    expectNumbers(slopeOf(model), 2 * (1 - 0.85 ** stepsOf(model)));
    await model.fit(X, Y, QUIET);
  });

  test('an abort does not wait for a source that is stuck', async () => {
    using model = line();
    const stuck = async function* () {
      yield await new Promise<tl.keras.Batch>(() => {});
    };
    await expect(model.fit(stuck, { signal: AbortSignal.timeout(1) })).rejects.toEqual(
      refusal('CANCELLED'),
    );
  });

  test('calls callbacks in order, and waits for them', async () => {
    using model = line();
    const heard: string[] = [];
    const hooks = ['Train', 'Epoch', 'Batch', 'Test'].flatMap((stage) => [
      `${stage}Begin`,
      `${stage}End`,
    ]);
    const listen = (hook: string) => async (first: unknown) => {
      await new Promise((resolve) => setTimeout(resolve));
      heard.push(typeof first === 'number' ? `${hook} ${first}` : hook);
    };
    const callback = Object.fromEntries(hooks.map((hook) => [`on${hook}`, listen(hook)]));
    await model.fit(X, Y, {
      initialEpoch: 4,
      epochs: 5,
      validationData: halves,
      callbacks: [callback],
      ...QUIET,
    });
    expect(heard.join()).toBe(
      'TrainBegin,EpochBegin 4,BatchBegin 0,BatchEnd 0,TestBegin,TestEnd,EpochEnd 4,TrainEnd',
    );
  });

  test("a class's instance has the model", async () => {
    class Stop extends callbacks.Callback {
      override onBatchEnd(batch: number) {
        this.model!.stopTraining = batch === 1;
      }
    }
    using model = line();
    const { epoch } = await model.fit(X, Y, {
      epochs: 3,
      batchSize: 1,
      callbacks: new Stop(),
      ...QUIET,
    });
    expect([epoch, stepsOf(model)]).toEqual([[0], 2]);
  });

  test('saves the best epochs', async () => {
    using model = line();
    const folder = scratchFolder();
    const save = callbacks.modelCheckpoint(join(folder, '{epoch}.keras'), { saveBestOnly: true });
    await model.fit(X, Y, { epochs: 4, validationData: [[1], [0.5]], callbacks: [save], ...QUIET });
    expect(readdirSync(folder).sort()).toEqual(['1.keras', '2.keras']);
  });

  test('stops early, with the best weights', async () => {
    using model = line();
    // The slope passes 1 in the fifth epoch, and is nearest to it after the fourth.
    const stop = callbacks.earlyStopping({ patience: 2, restoreBestWeights: true });
    const { epoch } = await model.fit(X, Y, {
      epochs: 50,
      validationData: [X, X],
      callbacks: [stop],
      ...QUIET,
    });
    expect([epoch.length, stop.bestEpoch]).toEqual([6, 3]);
    expectNumbers(slopeOf(model), 2 * (1 - 0.85 ** 4));
    await expect(
      model.fit(X, Y, { callbacks: [new callbacks.EarlyStopping()], ...QUIET }),
    ).rejects.toEqual(refusal('NOT_FOUND', 'the logs have loss'));
  });

  test('changes the learning rate, and stops on NaN', async () => {
    using model = line();
    const ratesWith = async (callback: tl.keras.Callback) =>
      (await model.fit(X, Y, { epochs: 4, callbacks: [callback], ...QUIET })).history.learning_rate;
    const plateau = { monitor: 'loss', minDelta: 100, patience: 1, factor: 0.5, minLr: 0.004 };
    expectNumbers(
      await ratesWith(callbacks.reduceLROnPlateau(plateau)),
      [0.01, 0.01, 0.005, 0.004],
    );
    expectNumbers(
      await ratesWith(callbacks.learningRateScheduler((epoch) => epoch / 100)),
      [0, 0.01, 0.02, 0.03],
    );
    const { epoch } = await model.fit([[NaN]], [0], {
      epochs: 9,
      callbacks: [callbacks.terminateOnNaN()],
      ...QUIET,
    });
    expect(epoch).toEqual([0]);
  });

  test('prints a line for each epoch', async () => {
    using model = line({ metrics: ['mae'] });
    const log = vi.spyOn(console, 'log').mockImplementation(() => {});
    await model.fit(X, Y, { verbose: 2 });
    expect(log.mock.calls).toEqual([
      [expect.stringMatching(/^Epoch 1\/1 - 1 step - .* - loss: 30.0000 - mae: 5.0000$/)],
    ]);
  });

  test.each([
    ['SGD', {}],
    ['Adagrad', {}],
    ['Adam', { lazy: true }],
  ] as const)('an embedding stays sparse under %s %j', async (name, options) => {
    const [rows, width] = [200_000, 8];
    const embedding = layers.embedding(rows, width, { embeddingsInitializer: 'ones' });
    using model = sequential([
      input({ shape: [2], dtype: 'int32' }),
      embedding,
      layers.flatten(),
      layers.dense(1),
    ]);
    using optimizer = new tl.optimizers[name](options);
    model.compile({ optimizer, loss: 'mse' });
    const train = () => model.trainOnBatch([[3, 7]], [9]);
    await train();
    const { nodes } = await tl.profile(train);
    expect(Math.max(...nodes.map(({ bytes }) => bytes))).toBeLessThan(1000);
    const moved = tl.notEqual(tl.reduceMax(tl.abs(tl.sub(model.weights[0], 1)), { axis: 1 }), 0);
    expect(tl.where(moved).array()).toEqual([[3n], [7n]]);
  });

  test('scales a float16 loss, and leaves out the steps that overflow', async () => {
    const options = { dtype: 'mixed_float16', useBias: false, kernelInitializer: 'zeros' } as const;
    using model = sequential([input({ shape: [1] }), layers.dense(1, options)]);
    // The gradient, 2e-9, is below the least float16.
    model.compile({ optimizer: new tl.optimizers.SGD({ learningRate: 1e6 }), loss: 'mse' });
    await model.trainOnBatch([[1]], [1e-9]);
    expect(slopeOf(model)).toBeCloseTo(2e-3, 5);
    model.compile({ optimizer: 'sgd', loss: 'mse' });
    // The gradient is 10, which fits once the scale has been halved three times.
    await model.fit([[1]], [5], { epochs: 4, ...QUIET });
    expect(stepsOf(model)).toBe(1);
    using loaded = (await tl.loadModel(
      await model.save({ format: 'keras' }),
    )) as tl.keras.KerasModel;
    await loaded.trainOnBatch([[1]], [5]);
    expect(stepsOf(loaded)).toBe(2);
  });

  test('leaks nothing', async () => {
    const use = async () => {
      using model = line({ optimizer: 'nadam', metrics: ['auc'] });
      const stop = callbacks.earlyStopping({ restoreBestWeights: true });
      await model.fit(X, Y, {
        epochs: 2,
        batchSize: 2,
        validationSplit: 0.25,
        classWeight: { 2: 3 },
        callbacks: [stop],
        verbose: 0,
      });
      const fail = { onEpochEnd: () => Promise.reject(new Error('enough')) };
      await model
        .fit(halves, { validationData: [X, Y], callbacks: [stop, fail], ...QUIET })
        .catch(() => {});
      await model.evaluate(X, Y, { sampleWeight: Y });
      model.predict(X, { batchSize: 3 }).dispose();
      (await model.predictAsync(X)).dispose();
    };
    await use();
    const before = tl.memory().numTensors;
    await use();
    expect(tl.memory().numTensors).toBeLessThanOrEqual(before);
  });
});

test('predict joins its batches, and casts its input', () => {
  using model = line();
  model.setWeights([[[2]]]);
  const x = tl.range(1000);
  expect(model.predict(x).data()).toEqual(
    Float32Array.from(x.data() as Int32Array, (each) => 2 * each),
  );
  expect(model.predict([]).shape).toEqual([0, 1]);
  expect(() => model.predict([[1, 2]])).toThrow(invalid('x must have the shape (None, 1)'));
});

test('summary lists the layers and counts the weights', () => {
  const x = input({ shape: [100], name: 'pixels' });
  const hidden = layers.dense(20, { name: 'hidden', trainable: false }).apply(x);
  using model = tl.keras.model({
    inputs: x,
    outputs: layers.dense(1, { name: 'out' }).apply(hidden),
    name: 'net',
  });
  expect(
    model
      .summary({ printFn() {} })
      .replace(/─+\n/g, '')
      .split('\n'),
  ).toEqual([
    'Model: "net"',
    'Layer (type)         Output shape  Params  Connected to',
    'pixels (InputLayer)  (None, 100)        0',
    'hidden (Dense)       (None, 20)     2,020  pixels',
    'out (Dense)          (None, 1)         21  hidden',
    'Total params: 2,041',
    'Trainable params: 21',
    'Non-trainable params: 2,020',
  ]);
});
