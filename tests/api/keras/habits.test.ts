// What those who know Keras write, and training loops of their own.

import { join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { expectNumbers, line, QUIET, slopeOf, X, Y } from '../support/keras-training.js';
import { scratchFolder } from '../support/saving.js';

const { activations, initializers, input, layers, regularizers, sequential } = tl.keras;

beforeAll(() => tl.init());

describe('building', () => {
  test('a merging function that is given inputs applies its layer', () => {
    const [a, b] = [input([2]), layers.input({ shape: [2] })];
    const outputs = [layers.add([a, b]), layers.concatenate([a, b]), layers.dot([a, b], 1)];
    using model = tl.keras.model([a, b], outputs, { name: 'merges' });
    expect(model.name).toBe('merges');
    expect(model.outputShape).toEqual([
      [null, 2],
      [null, 4],
      [null, 1],
    ]);
    const results = model.predict<tl.Tensor[]>([[[1, 2]], [[3, 4]]]);
    expect(results.map((each) => each.array())).toEqual([[[4, 6]], [[1, 2, 3, 4]], [[11]]]);
    expect(layers.concatenate([tl.ones([1, 2]), tl.ones([1, 2])], { axis: 0 }).shape).toEqual([
      2, 2,
    ]);
  });

  test('activations and initializers given as functions are stored by their names', () => {
    const kernelInitializer = initializers.heNormal();
    expect(
      layers.dense(1, { activation: activations.mish, kernelInitializer }).getConfig(),
    ).toMatchObject({
      activation: 'mish',
      kernel_initializer: { config: { scale: 2 } },
    });
    using x = tl.ones([1, 2]);
    const { numTensors } = tl.memory();
    for (const each of Object.values(activations))
      if (each !== activations.linear) each(x).dispose();
    expect(tl.memory().numTensors).toBeLessThanOrEqual(numTensors);
  });

  test('a sequential model is built for a shape, and gives up its last layer', () => {
    using model = sequential([layers.dense(3), layers.dense(1)]);
    model.build([null, 2]);
    expect([model.inputShape, model.countParams()]).toEqual([[null, 2], 13]);
    expect(model.predict([[1, 2]]).shape).toEqual([1, 1]);
    model.pop();
    expect([model.predict([[1, 2]]).shape, model.countParams()]).toEqual([[1, 3], 9]);
    model.add(layers.dense(4));
    expect(model.outputShape).toEqual([null, 4]);
  });

  test('an embedding starts from a given table', () => {
    using model = sequential([input([2]), layers.embedding(3, 1, { weights: [[[5], [6], [7]]] })]);
    expect(model.predict([[2, 0]]).array()).toEqual([[[7], [5]]]);
    expect(() => layers.embedding(3, 2, { weights: [[[5]]] }).apply([[0]])).toThrow(
      'has the shape (3, 2)',
    );
  });

  test('the first sequences fix the length only if a layer needs it', async () => {
    using open = sequential([layers.embedding(9, 2), layers.lstm(1)]);
    open.compile({ loss: 'mse' });
    await open.fit(
      [
        { x: [[1, 2]], y: [1] },
        { x: [[1, 2, 3]], y: [0] },
      ],
      QUIET,
    );
    expect(open.inputShape).toEqual([null, null]);
    using fixed = sequential([layers.embedding(9, 2), layers.flatten(), layers.dense(1)]);
    fixed.predict([[1, 2, 3]]);
    expect(fixed.layers[0].output.shape).toEqual([null, 3, 2]);
    expect(fixed.layers[0].input).toBe(fixed.input);
  });

  test('mistakes say what to do', () => {
    const x = input([2, 2]);
    expect(() => tl.relu(x as never)).toThrow('only layers and tl.keras.ops take');
    expect(() => layers.multiHeadAttention(1, 2).apply([x, x])).toThrow('apply(query, value)');
    using model = line();
    using traced = tl.trace((data: tl.Tensor) => model.predict(data));
    expect(() => traced(tl.tensor(X))).toThrow('use model.apply(x)');
    expect(() => model.predict(new Set([[X]]) as never)).toThrow('call it on each batch');
  });
});

describe('training', () => {
  function penalized() {
    const layer = layers.dense(1, {
      useBias: false,
      kernelInitializer: 'ones',
      kernelRegularizer: regularizers.l2(0.5),
      activityRegularizer: regularizers.l1(0.1),
    });
    return sequential([input([1]), layer]);
  }

  test('the options may follow x where there are no targets', async () => {
    using model = penalized();
    model.compile({ optimizer: 'sgd' });
    expect((await model.fit(X, { ...QUIET, epochs: 3 })).epoch).toEqual([0, 1, 2]);
    using named = sequential([input([1]), layers.identity({ name: 'signal' })]);
    named.compile({ loss: 'mae' });
    expect((await named.evaluate(X, { signal: Y })).loss).toBe(2.5);
  });

  test.each([false, true])(
    'a loop of your own finds the penalties that fit adds (traced: %s)',
    async (isTraced) => {
      using fitted = penalized();
      using model = penalized();
      fitted.compile({ optimizer: 'sgd', loss: 'mse' });
      using optimizer = new tl.optimizers.SGD();
      const loss = (x: tl.Tensor) => {
        const error = tl.keras.losses.meanSquaredError()(Y, model.apply(x, { training: true }));
        return tl.addN([error, ...model.losses]);
      };
      const step = (x: tl.Tensor) => optimizer.minimize(() => loss(x), model.trainableWeights);
      using traced = tl.trace(step);
      for (let i = 0; i < 3; i++) {
        expectNumbers(
          (isTraced ? traced : step)(tl.tensor(X)).array(),
          (await fitted.trainOnBatch(X, Y)).loss,
        );
      }
      expectNumbers(slopeOf(model), slopeOf(fitted));
    },
  );

  test('a step that fails leaves the statistics as they were', async () => {
    const x = input([1]);
    const looked = layers.flatten().apply(layers.embedding(2, 1).apply(x));
    using model = tl.keras.model(x, layers.add([layers.batchNormalization().apply(x), looked]));
    model.compile({ loss: 'mse' });
    const before = JSON.stringify(model.variables);
    await expect(model.fit(X, Y, QUIET)).rejects.toThrow('is not in [0, 2)');
    expect(JSON.stringify(model.variables)).toBe(before);
  });

  test('a checkpoint fits the same model built again, whatever its layers are numbered', async () => {
    const build = () => {
      const model = sequential([
        input([1]),
        layers.dense(2),
        layers.repeatVector(2),
        layers.lstm(2, { dropout: 0.5, recurrentDropout: 0.5, seed: 1 }),
        layers.dense(2),
        layers.dense(1, { name: 'head' }),
      ]);
      model.compile({ optimizer: 'adam', loss: 'mse' });
      return model;
    };
    using first = build();
    using second = build();
    const path = join(scratchFolder(), 'run');
    await first.fit(X, Y, QUIET);
    await tl.saveCheckpoint(path, { model: first, optimizer: first.optimizer! });
    await tl.restoreCheckpoint(path, { model: second, optimizer: second.optimizer! });
    const options = { ...QUIET, epochs: 2 };
    expect(await second.fit(X, Y, options)).toEqual(await first.fit(X, Y, options));
    using part = sequential([input([1]), layers.dense(2)]);
    await expect(tl.restoreCheckpoint(path, { model: part })).rejects.toThrow('only their order');
  });
});

test('a declared batch size binds no model without states', async () => {
  const make = (batchSize?: number) => {
    const dense = tl.keras.layers.dense(1, { kernelInitializer: 'ones' });
    const model = tl.keras.sequential([tl.keras.input({ shape: [1], batchSize }), dense]);
    model.compile({ optimizer: 'sgd', loss: 'mse' });
    return model;
  };
  using declared = make(2);
  using open = make();
  const x = [[1], [2], [3]];
  for (const model of [declared, open]) {
    await model.fit(x, [0, 1, 0], { batchSize: 2, shuffle: false, verbose: 0 });
  }
  expect(declared.predict(x).array()).toEqual(open.predict(x).array());
});
