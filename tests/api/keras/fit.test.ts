// compile, fit, evaluate, predict and summary, as a user meets them.

import * as tl from 'tensorloom';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { expectNumbers } from '../support/keras-training.js';

const { callbacks, input, layers, sequential } = tl.keras;

beforeAll(() => tl.init());
afterEach(() => void vi.restoreAllMocks());

const X = [[1], [2], [3], [4]];
const Y = [2, 4, 6, 8];
const QUIET = { verbose: 0, shuffle: false } as const;

/** `y = w * x` from `w = 0`. A step on all of X takes `w` 15% of the way to 2. */
function line(options: tl.keras.CompileOptions = {}) {
  const layer = layers.dense(1, { useBias: false, kernelInitializer: 'zeros' });
  const model = sequential([input({ shape: [1] }), layer]);
  model.compile({ optimizer: 'sgd', loss: 'mse', ...options });
  return model;
}

const slopeOf = (model: tl.keras.KerasModel) => model.weights[0].data()[0] as number;
const stepsOf = (model: tl.keras.KerasModel) => Number(model.optimizer!.iterations);
const LOSSES = [30, 30 * 0.85 ** 2];

function classifier(loss = 'sparse_categorical_crossentropy') {
  const model = sequential([input({ shape: [1] }), layers.dense(3, { activation: 'softmax' })]);
  model.compile({ loss });
  return model;
}

function* halves() {
  yield [X.slice(0, 2), Y.slice(0, 2)] as const;
  yield { x: X.slice(2), y: Y.slice(2) };
}

describe('data', () => {
  const batch = [X, Y] as const;
  const FORMS: Record<string, () => [tl.keras.Data | tl.keras.BatchSource, tl.keras.Data?]> = {
    arrays: () => [X, Y],
    'flat arrays': () => [X.flat(), Y.map((each) => [each])],
    'typed arrays': () => [Uint8Array.from(X.flat()), Float64Array.from(Y)],
    'rows that are typed arrays': () => [X.map((row) => Float32Array.from(row)), Y],
    tensors: () => [tl.tensor(X), tl.constant(Y)],
    'lists of one tensor': () => [[tl.tensor(X)], [tl.tensor(Y)]],
    'an iterable': () => [new Set([batch])],
    'an async generator function': () => [
      async function* () {
        yield { xs: X, ys: Y };
      },
    ],
  };

  test.each(Object.keys(FORMS))('%s', async (form) => {
    using model = line();
    const [x, y] = FORMS[form]();
    const { history, epoch } = await model.fit(x, y, { epochs: 2, verbose: 0 });
    expectNumbers(history.loss, LOSSES);
    expect(epoch).toEqual([0, 1]);
  });

  test('several inputs and outputs, by position or by name', async () => {
    const [a, b] = ['a', 'b'].map((name) => input({ shape: [1], name }));
    const outputs = [
      layers.add({ name: 'sum' }).apply([a, b]),
      layers.subtract({ name: 'gap' }).apply([a, b]),
    ];
    using model = tl.keras.model({ inputs: [a, b], outputs });
    model.compile({
      loss: { sum: 'mse', gap: 'meanAbsoluteError' },
      lossWeights: [1, 10],
      metrics: ['mae'],
    });
    const expected = { loss: 25 + 10, sum_loss: 25, gap_loss: 1, sum_mae: 5, gap_mae: 1 };
    expect({ ...(await model.evaluate([[3], [2]], [[0], [0]])) }).toEqual(expected);
    expect([...(await model.evaluate({ b: [2], a: [3] }, { gap: [0], sum: [0] }))]).toEqual(
      Object.values(expected),
    );
    expect(model.metricsNames).toEqual(Object.keys(expected));
    expect(model.predict<tl.Tensor[]>({ a: [3], b: [2] }).map((each) => each.array())).toEqual([
      [[5]],
      [[1]],
    ]);
    await expect(model.evaluate({ a: [3], c: [2] }, [[0], [0]])).rejects.toEqual(
      invalid("x has 'c', but the model's inputs are { a, b }"),
    );
    model.compile({ loss: { gap: 'mae' } });
    expect((await model.evaluate([[3], [2]], [0])).loss).toBe(1);
  });

  test('a sequential model takes its input from the data', async () => {
    using model = sequential([layers.dense(1, { useBias: false, kernelInitializer: 'zeros' })]);
    model.compile({ optimizer: 'sgd', loss: 'mse' });
    expectNumbers((await model.fit(X, Y, { epochs: 2, ...QUIET })).history.loss, LOSSES);
  });

  test('shuffling gives every example once an epoch, in an order that the seed fixes', async () => {
    const ordersOf = async () => {
      using model = line({ optimizer: new tl.optimizers.SGD({ learningRate: 0 }), loss: 'mae' });
      const seen: number[] = [];
      const onBatchEnd = (i: number, { loss }: tl.keras.Logs) =>
        seen.push(
          Math.round(loss * (i + 1) - seen.slice(seen.length - i).reduce((a, b) => a + b, 0)),
        );
      tl.random.setSeed(3);
      await model.fit(X, Y, { epochs: 4, batchSize: 1, verbose: 0, callbacks: { onBatchEnd } });
      return [0, 4, 8, 12].map((start) => seen.slice(start, start + 4));
    };
    const orders = await ordersOf();
    for (const order of orders) expect(order.toSorted()).toEqual(Y);
    expect(new Set(orders.map(String)).size).toBeGreaterThan(1);
    expect(await ordersOf()).toEqual(orders);
  });

  test('an iterator that cannot last is refused', async () => {
    using model = line();
    await expect(model.fit(halves(), { epochs: 2 })).rejects.toEqual(invalid('only once'));
    expect(stepsOf(model)).toBe(0);
    await model.fit(halves(), { epochs: 2, stepsPerEpoch: 1, ...QUIET });
    expect(stepsOf(model)).toBe(2);
    const same = halves();
    await expect(model.fit(() => same, { epochs: 2, ...QUIET })).rejects.toEqual(
      refusal('OUT_OF_RANGE', 'has run out'),
    );
  });

  test.each([
    [X, [0, 1, 2], {}, 'x has 4 examples, but y has 3'],
    [[[1, 2]], [0], {}, 'x must have the shape (None, 1), but has (1, 2)'],
    [X, [0, 1, 3, 2], {}, 'y has the label 3 in example 2, but the output has 3 classes'],
    [X, [0, 1, 0.5, 2], {}, 'y has the label 0.5'],
    [[[1]], [[0, 1, 0]], {}, 'For one-hot targets, use the categorical loss'],
    [X, undefined, {}, 'y is missing'],
    [[], [], {}, 'x has no examples'],
    [[[1]], [0], { sampleWeight: [1, 1] }, 'sampleWeight has 2'],
    [[[1]], [0], { validationSplit: 0.5 }, 'too few'],
    [[[1]], [0], { validationData: [[[1]], [7]] }, 'In validationData: y has the label 7'],
    [[[1]], [0], { batchSize: 0 }, 'batchSize must be a whole number of at least 1'],
    [[[1]], [0], { classWeight: { cat: 1 } }, "one is 'cat'"],
    [[[1]], [0], { epoch: 2 }, "no option 'epoch'"],
    [[[1]], [0], { callbacks: [{ onEpochEnded() {} }] }, "has 'onEpochEnded'"],
  ] as [never, never, never, string][])(
    'names what is wrong: %j %j %j',
    async (x, y, options, text) => {
      using model = classifier();
      const before = tl.memory().numTensors;
      await expect(model.fit(x, y, options)).rejects.toEqual(invalid(text));
      expect([stepsOf(model), tl.memory().numTensors <= before]).toEqual([0, true]);
    },
  );

  test('targets that would only broadcast are refused', async () => {
    using model = classifier('categorical_crossentropy');
    await expect(model.fit(X, [0, 1, 2, 0])).rejects.toEqual(invalid('use the sparse_categorical'));
    expect(() => model.compile({ loss: 'msq' })).toThrow(invalid('Unknown loss "msq"'));
    expect(() => model.compile({ optimizer: 'eve' })).toThrow(invalid('Unknown optimizer "eve"'));
  });
});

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
