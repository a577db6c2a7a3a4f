// Reductions, softmax and normalization.
import * as tl from 'tensorloom';
import { enableWebGPU } from 'tensorloom/webgpu';
import { describe, expect, test, vi } from 'vitest';

import { Dice } from '../api/support/random-graph.js';
import { gpu, hasGpu } from './support/adapter.mjs';
import { valuesOf } from './support/compare.mjs';
import { dispatchesOf } from './support/dispatches.mjs';
import { batchNorm, batchNormGrad, expectLikeCpu } from './support/rows.mjs';

const dice = new Dice(3);
const floats = (shape, dtype = 'float32') => tl.cast(dice.tensor(shape), dtype);
const integers = (shape) => tl.cast(tl.mul(floats(shape), 5), 'int32');
const last = { axis: -1, keepDims: true };

async function expectDispatches(count, fn, ...inputs) {
  await expectLikeCpu(fn, inputs);
  const there = inputs.map((x) => x.to('webgpu'));
  expect(await dispatchesOf(() => [fn(...there)].flat()[0])).toBe(count);
}

describe.skipIf(!hasGpu)('on the GPU', () => {
  test.each([
    ['a global average pool', [2, 7, 7, 24], [1, 2], 1],
    ['the pixels of one large image', [1, 96, 96, 16], [1, 2], 2],
    ['long rows', [3, 4100], [1], 1],
    ['a very long row', [70001], [0], 2],
    ['many pixels of few channels', [30000, 3], [0], 2],
    ['axes that are apart', [3, 5, 1, 18], [0, 3], 2],
    ['nothing', [4, 0], [1], 1],
  ])('the mean of %s', (_, shape, axis, dispatches) =>
    expectDispatches(dispatches, (x) => tl.reduceMean(x, { axis }), floats(shape)),
  );

  test('a sum of float16 is rounded only at the end', () =>
    expectLikeCpu((x) => tl.reduceMean(x), [tl.cast(tl.fill([70001], 3000), 'float16')]));

  test.each([
    [[3, 5000], 1],
    [[300, 8], 0],
  ])('the first of equal extremes wins in %j', (shape, axis) =>
    expectLikeCpu(
      (x) => [tl.argMax(x, { axis }), tl.argMin(tl.cast(x, 'float32'), { axis })],
      [integers(shape)],
    ),
  );

  test.each([
    [[3, 5, 2], { axis: 1, exclusive: true }],
    [[2, 1100], { axis: 1, reverse: true }],
  ])('cumsum of %j', (shape, options) =>
    expectDispatches(1, (x) => tl.cumsum(x, options), integers(shape)),
  );

  test.each([
    [[70, 3], 'float32'],
    [[9, 20], 'float16'],
    [[2, 1030], 'float32'],
  ])('softmax of %j %s', (shape, dtype) => expectDispatches(1, tl.softmax, floats(shape, dtype)));

  test("attention's scale and mask join the softmax", () => {
    const attend = (scores, ids) =>
      tl.softmax(tl.where(tl.greater(ids, 0), tl.mul(scores, 0.35), -1e9));
    return expectDispatches(1, tl.trace(attend), floats([2, 3, 12, 12]), integers([2, 1, 1, 12]));
  });

  test.each([
    ['a layer normalization', (x, g) => tl.layerNormalization(x, { scale: g, offset: g })],
    [
      'one by the mean square',
      (x, g) => {
        const mean = tl.reduceMean(x, last);
        const variance = tl.sub(tl.reduceMean(tl.square(x), last), tl.square(mean));
        return tl.mul(tl.div(tl.sub(x, mean), tl.sqrt(tl.add(variance, 0.01))), g);
      },
    ],
    [
      'one of float16',
      (x) => tl.cast(tl.layerNormalization(tl.cast(tl.cast(x, 'float16'), 'float32')), 'float16'),
    ],
    ['a dot product of rows', (x, g) => tl.reduceSum(tl.mul(x, g), { axis: 1 })],
  ])('%s is one dispatch', (_, fn) =>
    expectDispatches(1, tl.trace(fn), floats([5, 48]), floats([48])),
  );

  test('a tree is cut between rows of different lengths', () => {
    const tree = (x, y, z) =>
      tl.mul(tl.add(tl.reduceSum(x, last), tl.reduceMax(y, last)), tl.softmax(z));
    return expectLikeCpu(tl.trace(tree), [floats([4, 3]), floats([1, 5]), floats([4, 1])]);
  });

  test('a tree reduces the axis that it names, even if a declared rank was wrong', async () => {
    const graph = new tl.Graph();
    const [assign, sums] = graph.asDefault(() => {
      const resource = tl.rawOps.VarHandleOp({ dtype: 'float32', shape: [2, 2], shared_name: 'v' });
      const value = tl.placeholder('float32', { name: 'value' });
      const x = tl.rawOps.ReadVariableOp({ resource, dtype: 'float32' });
      const scaled = tl.mul(x, tl.placeholder('float32', { name: 'factor', shape: [2] }));
      return [tl.rawOps.AssignVariableOp({ resource, value }), tl.reduceSum(scaled, { axis: 1 })];
    });
    const session = new tl.Session(graph, { device: 'webgpu' });
    await session.runAsync(assign, { value: tl.reshape([1, 2, 3, 4], [1, 2, 2]) });
    expect(await valuesOf(await session.runAsync(sums, { factor: [1, 10] }))).toEqual([4, 60]);
  });

  test('a network with both normalizations has its gradients', () => {
    const gradients = (images, ...weights) => {
      const [gain, shift] = weights.map((each) => tl.variable(each));
      const loss = () => {
        const normalize = batchNorm({ is_training: true, epsilon: 0.1 });
        const [x] = normalize(images, gain, shift, shift, gain);
        const pooled = tl.reduceMean(tl.rawOps.Prelu({ x, alpha: shift }), { axis: [1, 2] });
        const features = tl.gelu(tl.layerNormalization(pooled, { scale: gain, offset: shift }));
        const labels = tl.tensor([3, 1], { dtype: 'int32' });
        return tl.reduceMean(
          tl.rawOps.SparseSoftmaxCrossEntropyWithLogits({ features, labels }).loss,
        );
      };
      return tl.valueAndGrads(loss, [gain, shift]).grads;
    };
    return expectLikeCpu(gradients, [floats([2, 2, 2, 4]), floats([4]), floats([4])]);
  });

  test('cross-entropy has few dispatches', async () => {
    const { SoftmaxCrossEntropyWithLogits: dense, SparseSoftmaxCrossEntropyWithLogits: sparse } =
      tl.rawOps;
    const using = (op) => (features, labels) => Object.values(op({ features, labels }));
    await expectDispatches(1, using(dense), floats([3, 6]), floats([1, 6]));
    await expectDispatches(
      2,
      using(sparse),
      floats([3, 8]),
      tl.tensor([7, 0, 2], { dtype: 'int64' }),
    );
  });

  test.each([
    ['NHWC', [2, 3, 3, 8], false, 1, 1],
    ['NCHW', [1, 8, 24, 1], true, 1, 1],
    ['NCHW', [2, 8, 3, 3], true, 0.1, 7],
  ])(
    'batch normalization of %s %j',
    async (data_format, shape, is_training, factor, dispatches) => {
      const attrs = { data_format, is_training, epsilon: 0.01 };
      const vectors = [0, 1, 2, 3].map(() => tl.abs(floats([8])));
      await expectDispatches(
        dispatches,
        batchNorm({ ...attrs, exponential_avg_factor: factor }),
        floats(shape),
        ...vectors,
      );
      await expectLikeCpu(batchNormGrad(attrs), [
        floats(shape),
        floats(shape),
        ...vectors.slice(1),
      ]);
    },
  );

  test('AddN takes as many terms at once as there are buffers', () =>
    expectDispatches(
      2,
      (...inputs) => tl.rawOps.AddN({ inputs }),
      ...Array.from({ length: 13 }, () => floats([6], 'float16')),
    ));
});

describe.skipIf(!hasGpu)('rows are the same', () => {
  const expectSameRows = async () => {
    await expectLikeCpu(tl.softmax, [floats([5, 27])]);
    await expectLikeCpu((x) => tl.reduceSum(x, { axis: 1 }), [floats([20, 80])]);
  };

  test('without subgroups', async () => {
    await enableWebGPU({ device: await (await gpu.requestAdapter()).requestDevice() });
    await expectSameRows();
  });

  test('if a subgroup is no run of lanes', async ({ skip }) => {
    const adapter = await gpu.requestAdapter();
    skip(!adapter.features.has('subgroups'));
    const device = await adapter.requestDevice({ requiredFeatures: ['subgroups'] });
    const create = device.createShaderModule.bind(device);
    const scattered = 'given: u32) { let lane = given % 16 * 16 + given / 16;';
    const spy = vi
      .spyOn(device, 'createShaderModule')
      .mockImplementation(({ code }) =>
        create({ code: code.replace(/(?<=local_invocation_index\) )lane: u32\) {/, scattered) }),
      );
    await enableWebGPU({ device });
    await expectSameRows();
    expect(spy.mock.calls[0][0].code).toMatch(/subgroupShuffle[^]*index\) lane: u32\) {/);
  });
});
