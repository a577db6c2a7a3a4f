// These steps are synchronous, so one that needed to read anything back would throw.
import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { invalid } from '../api/support/errors.ts';
import { wave } from '../api/support/training.ts';
import { hasGpu } from './support/adapter.mjs';
import { expectSameValues } from './support/compare.mjs';

const { SGD, Adagrad, RMSProp, Adam, AdamW } = tl.optimizers;
const OPTIMIZERS = [
  [SGD, {}],
  [SGD, { momentum: 0.9, nesterov: true, globalClipNorm: 0.5 }],
  [Adagrad, { clipValue: 0.1 }],
  [RMSProp, { momentum: 0.5, centered: true }],
  [Adam, { lazy: false }],
  [Adam, { amsgrad: true, clipNorm: 0.2 }],
  [AdamW, { weightDecay: 0.5 }],
];
const MODES = [
  ['eagerly', (step) => step],
  ['under trace', (step) => tl.trace(step)],
];

function embeddingModel(device, optimizer, wrap) {
  const table = tl.variable(wave([20, 8], 1).to(device));
  const weights = tl.variable(wave([8, 3], 2).to(device));
  const loss = (ids, labels) => {
    const features = tl.matmul(tl.tanh(tl.gather(table, ids)), weights);
    return tl.reduceMean(tl.rawOps.SparseSoftmaxCrossEntropyWithLogits({ features, labels }).loss);
  };
  const step = wrap((ids, labels) => optimizer.minimize(() => loss(ids, labels), [table, weights]));
  return { table, weights, step };
}

const ints = (values, device, dtype = 'int32') => tl.tensor(values, { dtype }).to(device);

describe.skipIf(!hasGpu).each(MODES)('on the GPU, %s', (_, wrap) => {
  describe.each(['cpu', 'webgpu'])('with ids on the %s', (idsDevice) => {
    test.each(OPTIMIZERS.map(([Kind, options]) => [Kind.name, options, Kind]))(
      '%s with %o follows the CPU',
      async (_, options, Kind) => {
        const train = (device, ids) => {
          const { table, weights, step } = embeddingModel(
            device,
            new Kind({ learningRate: 0.05, ...options }),
            wrap,
          );
          const losses = [0, 1, 2].map((i) =>
            step(
              ints([3, i, 3, 19, 3], ids, i === 2 ? 'int64' : 'int32'),
              ints([0, 1, 2, i, 1], ids),
            ),
          );
          return [table.read(), weights.read(), ...losses];
        };
        const [expected, actual] = [train('cpu', 'cpu'), train('webgpu', idsDevice)];
        for (const [i, each] of actual.entries()) {
          expect(each.device).toBe('webgpu');
          await expectSameValues(each, expected[i]);
        }
      },
    );

    test('a step with a bad id leaves the variables as they were', async () => {
      const { table, weights, step } = embeddingModel('webgpu', new Adam(), wrap);
      const loss = step(ints([1, 20], idsDevice), [0, 0].map(BigInt));
      await expect(loss.read()).rejects.toThrow(invalid('indices[1] = 20 is not in [0, 20)'));
      expect(table.device).toBe('webgpu');
      expect(await table.read().read()).toEqual(wave([20, 8], 1).data());
      expect(await weights.read().read()).toEqual(wave([8, 3], 2).data());
      expect((await step(ints([1, 2], idsDevice), [0, 0].map(BigInt)).read())[0]).toBeGreaterThan(
        0,
      );
    });
  });

  test('a decoder writes into its cache and feeds itself', async () => {
    const decode = (device) => {
      const [table, toKey] = [wave([30, 8], 1).to(device), wave([8, 8], 2).to(device)];
      const step = wrap((token, position, cache) => {
        const x = tl.gather(table, token);
        const keys = tl.tensorStridedSliceUpdate(
          cache,
          position,
          tl.add(position, 1),
          [1],
          tl.matmul(x, toKey),
        );
        const attention = tl.softmax(tl.matmul(x, keys, { transposeB: true }));
        const logits = tl.matmul(tl.matmul(attention, keys), table, { transposeB: true });
        return [tl.argMax(logits, { axis: 1 }), keys];
      });
      let [token, cache] = [ints([4], device, 'int64'), tl.zeros([6, 8]).to(device)];
      for (let position = 0; position < 6; position++)
        [token, cache] = step(token, ints([position], 'cpu'), cache);
      return [token, cache];
    };
    const [expected, actual] = [decode('cpu'), decode('webgpu')];
    expect(actual.map(({ device }) => device)).toEqual(['webgpu', 'webgpu']);
    for (const [i, each] of actual.entries()) await expectSameValues(each, expected[i]);
  });

  test('memory is flat over many steps', async () => {
    const { step } = embeddingModel('webgpu', new Adam(), wrap);
    const [ids, labels] = [ints([1, 1], 'webgpu'), ints([0, 2], 'webgpu')];
    const bytesAfter = async (steps) => {
      for (let i = 0; i < steps; i++) step(ids, labels).dispose();
      using loss = step(ids, labels);
      await loss.read();
      return tl.memory().gpu.numBytes;
    };
    const before = await bytesAfter(3);
    expect(await bytesAfter(30)).toBeLessThanOrEqual(before);
  });
});
