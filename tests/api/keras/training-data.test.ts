// The forms that data can have for fit, and what is said of wrong ones.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { expectNumbers, halves, line, QUIET, stepsOf, X, Y } from '../support/keras-training.js';

const { input, layers, sequential } = tl.keras;

beforeAll(() => tl.init());

const LOSSES = [30, 30 * 0.85 ** 2];

function classifier(loss = 'sparse_categorical_crossentropy') {
  const model = sequential([input({ shape: [1] }), layers.dense(3, { activation: 'softmax' })]);
  model.compile({ loss });
  return model;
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
    'an array of batches': () => [[{ x: X, y: Y }]],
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

  test('lengths may vary from batch to batch, but must be those of the targets', async () => {
    using model = sequential([input({ shape: [null, 1] }), layers.reLU()]);
    model.compile({ loss: 'mae' });
    const batches = [1, 3].map((length) => ({
      x: tl.fill([1, length, 1], length),
      y: tl.zeros([1, length]),
    }));
    expect((await model.evaluate(batches)).loss).toBe(2);
    await expect(model.evaluate(batches[1].x, batches[0].y)).rejects.toEqual(invalid());
  });

  test('targets that would only broadcast are refused', async () => {
    using model = classifier('categorical_crossentropy');
    await expect(model.fit(X, [0, 1, 2, 0])).rejects.toEqual(invalid('use the sparse_categorical'));
    expect(() => model.compile({ loss: 'msq' })).toThrow(invalid('Unknown loss "msq"'));
    expect(() => model.compile({ optimizer: 'eve' })).toThrow(invalid('Unknown optimizer "eve"'));
  });
});
