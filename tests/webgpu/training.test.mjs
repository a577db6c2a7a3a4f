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
  [RMSProp, { lazy: true }],
  [Adam, { lazy: true }],
  [Adam, { amsgrad: true, clipNorm: 0.2 }],
  [AdamW, { weightDecay: 0.5 }],
  [AdamW, { weightDecay: 0.5, lazy: true, clipNorm: 0.2 }],
  [SGD, { weightDecay: 0.5 }],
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

  describe.each([false, true])('if lazy is %s', (lazy) => {
    /** The second variable's gradient does not depend on the ids, and nor does weight decay. */
    function twoVariables(device) {
      const optimizer = new AdamW({ learningRate: 0.1, weightDecay: 0.5, lazy });
      const variables = [wave([4, 2], 1), wave([30], 2)].map((each) =>
        tl.variable(each.to(device)),
      );
      optimizer.build(variables);
      const loss = (ids) =>
        tl.add(tl.reduceSum(tl.gather(variables[0], ids)), tl.reduceSum(tl.square(variables[1])));
      const step = (ids) => optimizer.minimize(() => loss(ids), variables);
      return { optimizer, variables, step };
    }

    async function expectStateAfter(batches, { optimizer, variables }) {
      const expected = twoVariables('cpu');
      for (const ids of batches) expected.step(ids);
      expect(optimizer.iterations.array()).toBe(BigInt(batches.length));
      const state = (run) => [...run.variables, ...run.optimizer.variables.slice(2)];
      for (const [i, each] of state({ optimizer, variables }).entries())
        await expectSameValues(each.read(), state(expected)[i].read());
    }

    const badId = invalid('indices[0] = 4 is not in [0, 4)');

    test('a step with a bad id changes nothing and is not counted', async () => {
      const run = twoVariables('webgpu');
      const step = wrap(run.step);
      step(ints([1], 'webgpu'));
      await expect(step(ints([4], 'webgpu')).read()).rejects.toThrow(badId);
      step(ints([2], 'webgpu'));
      await expectStateAfter([[1], [2]], run);
    });

    test('a good step between two bad ones stands, and is counted', async () => {
      const optimizer = new SGD({ learningRate: 1, lazy });
      const table = tl.variable(tl.zeros([4]).to('webgpu'));
      const step = wrap((ids) => optimizer.minimize(() => tl.gather(table, ids), [table]));
      const losses = [4, 1, 4, 2].map((id) => step(ints([id], 'webgpu')));
      await expect(losses[0].read()).rejects.toThrow(badId);
      expect([...(await table.read().read())]).toEqual([0, -1, -1, 0]);
      expect(optimizer.iterations.array()).toBe(2n);
    });

    test('the steps of a call before its bad id stand', async () => {
      const run = twoVariables('webgpu');
      const steps = wrap((good, bad) => [run.step(good), run.step(bad)]);
      const [, loss] = steps(ints([1], 'webgpu'), ints([4], 'webgpu'));
      await expect(loss.read()).rejects.toThrow(badId);
      await expectStateAfter([[1]], run);
    });

    test('one bad gradient stops all, before its fault is read and after', async () => {
      const run = twoVariables('webgpu');
      const { optimizer, variables } = run;
      const apply = wrap((good, bad) =>
        optimizer.applyGradients([
          [good, variables[1]],
          [bad, variables[0]],
        ]),
      );
      const bad = tl.gather(variables[0], ints([4, 0, 0, 0], 'webgpu'));
      for (let i = 0; i < 2; i++) {
        apply(wave([30], 0).to('webgpu'), bad);
        await expect(bad.read()).rejects.toThrow(badId);
      }
      expect(optimizer.iterations.array()).toBe(0n);
      wrap(run.step)(ints([1], 'webgpu'));
      await expectStateAfter([[1]], run);
    });

    test('so it is in a session', async () => {
      const run = twoVariables('webgpu');
      using graph = new tl.Graph();
      const ids = graph.asDefault(() => tl.placeholder('int32', { shape: [1], name: 'ids' }));
      const loss = graph.asDefault(() => wrap(run.step)(ids));
      using session = new tl.Session(graph, { device: 'webgpu' });
      await expect(session.runAsync(loss, { ids: [4] })).rejects.toThrow(badId);
      await session.runAsync(loss, { ids: [1] });
      await expectStateAfter([[1]], run);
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
