import * as tl from 'tensorloom';
import { disableWebGPU, enableWebGPU } from 'tensorloom/webgpu';
import { afterEach, describe, expect, test, vi } from 'vitest';

import { invalid, refusal } from '../api/support/errors.ts';
import { hasGpu } from './support/adapter.mjs';
import { countCalls } from './support/calls.mjs';
import { expectSameValues, onGpu, valuesOf } from './support/compare.mjs';

function messageOf(fn) {
  try {
    fn();
  } catch (error) {
    return error.message;
  }
}

/** Has the device's next buffers made with other options. */
async function spoilBuffers(change) {
  const device = await enableWebGPU();
  const create = device.createBuffer.bind(device);
  return vi
    .spyOn(device, 'createBuffer')
    .mockImplementation((options) => create({ ...options, ...change }));
}

describe.skipIf(!hasGpu)('on the GPU', () => {
  afterEach(async () => {
    vi.restoreAllMocks();
    await enableWebGPU();
    expect(await valuesOf(tl.gather(onGpu([5, 6]), [1]))).toEqual([6]);
  });

  test.each([
    [[0, 3], 'int32'],
    [
      [
        [1, -1],
        [9, 0],
      ],
      'int32',
    ],
    [[2n ** 32n], 'int64'],
  ])("the index in %s raises the CPU's error at the read", async (values, dtype) => {
    const [params, indices] = [tl.tensor([1, 2, 3]), tl.tensor(values, { dtype })];
    const message = messageOf(() => tl.gather(params, indices));
    const result = tl.gather(params.to('webgpu'), indices.to('webgpu'));
    await expect(result.read()).rejects.toThrow(invalid(message));
  });

  test("so does GatherNd's", async () => {
    const run = (device) =>
      tl.rawOps.GatherNd({
        params: tl.zeros([2, 2]).to(device),
        indices: [
          [0, 1],
          [1, 2],
        ],
      });
    await expect(run('webgpu').read()).rejects.toThrow(invalid(messageOf(() => run('cpu'))));
  });

  test('whatever came from a bad index stays unreadable', async () => {
    const good = onGpu([1, 2]);
    const bad = tl.gather(good, [2]);
    const derived = tl.add(bad, 1);
    for (const each of [derived, bad, derived, tl.square(derived)]) {
      await expect(each.read()).rejects.toThrow(invalid('indices[0] = 2 is not in [0, 2)'));
    }
    expect(await valuesOf(good)).toEqual([1, 2]);
  });

  test('a scatter with a bad index leaves its variable as it was', async () => {
    const v = tl.variable(onGpu([1, 2, 3]));
    v.scatterAdd(new tl.IndexedSlices(onGpu([5, 5]), onGpu([0, 3], { dtype: 'int32' })));
    await expect(v.read().read()).rejects.toThrow(invalid('indices[1] = 3 is not in [0, 3)'));
    expect(await valuesOf(v.read())).toEqual([1, 2, 3]);
  });

  test('a tensor above the binding limit is refused by name', () => {
    const huge = () => tl.broadcastTo(onGpu([1]), [2 ** 29 - 1]);
    expect(huge).toThrow(refusal('RESOURCE_EXHAUSTED', /maxStorageBufferBindingSize.*BroadcastTo/));
  });

  test('a buffer that fails validation rejects the read', async () => {
    const x = tl.ones([54_321]).to('webgpu');
    const spy = await spoilBuffers({ size: 2 ** 50 });
    const y = tl.square(x);
    spy.mockRestore();
    await expect(y.read()).rejects.toThrow(tl.OpError);
    await expect(tl.add(y, 1).read()).rejects.toThrow(tl.OpError);
  });

  test("indices from the host give the CPU's error, and good ones need no read-back", async () => {
    const params = tl.zeros([3, 2]);
    const there = params.to('webgpu');
    const indices = [
      [0, 2],
      [1, 3],
    ];
    for (const op of [tl.gather, tl.gatherNd]) {
      const message = messageOf(() => op(params, indices));
      await expect(op(there, indices).read()).rejects.toThrow(invalid(message));
    }
    const calls = await countCalls(() => tl.gather(there, [2, 0]).read());
    expect(calls).toMatchObject({ mapAsync: 1, submit: 1 });
  });

  test('a step with a bad index from the host is uncounted before the next', async () => {
    const train = (device, batches) => {
      const table = tl.variable(tl.tensor([1, 2, 3]).to(device));
      const adam = new tl.optimizers.Adam({ learningRate: 0.1 });
      for (const ids of batches) adam.minimize(() => tl.square(tl.gather(table, ids)), [table]);
      expect(adam.iterations.array()).toBe(2n);
      return table.read();
    };
    const trained = train('webgpu', [[0], [3], [1]]);
    await expect(trained.read()).rejects.toThrow(invalid('indices[0] = 3 is not in [0, 3)'));
    await expectSameValues(trained, train('cpu', [[0], [1]]));
  });

  test.each(['cpu', 'webgpu'])(
    "a loaded model's count stays as it was after a bad index from the %s",
    async (device) => {
      const table = tl.variable([1, 2, 3], { name: 'table' });
      const sgd = new tl.optimizers.SGD({ learningRate: 1 });
      const step = (ids) => ({ loss: sgd.minimize(() => tl.gather(table, ids), [table]) });
      const inputSignature = [{ name: 'ids', dtype: 'int32', shape: [1] }];
      const files = await tl.saveModel({ serving_default: tl.trace(step, { inputSignature }) });
      using model = await tl.loadModel(files, { device: 'webgpu' });
      const run = (id) => model.runAsync(tl.tensor([id], { dtype: 'int32' }).to(device));
      await run(0);
      await expect(run(3)).rejects.toThrow(invalid('indices[0] = 3 is not in [0, 3)'));
      await run(2);
      const named = (pattern) => model.variables.find(({ name }) => pattern.test(name)).read();
      expect(await valuesOf(named(/table/))).toEqual([0, 2, 2]);
      expect(await valuesOf(named(/iter/))).toEqual([2n]);
    },
  );

  test.each([
    ['an eager', (fn) => fn, 12_345],
    ['a traced', tl.trace, 23_456],
  ])('%s step whose buffer fails leaves the variables and the count', async (_, wrap, length) => {
    const v = tl.variable(onGpu([1, 2]));
    const sgd = new tl.optimizers.SGD({ learningRate: 1 });
    const step = wrap((x) => sgd.minimize(() => tl.reduceMean(tl.mul(x, v)), [v]));
    await step(onGpu([[2, 2]])).read();
    const large = tl.ones([length, 2]).to('webgpu');
    const spy = await spoilBuffers({ size: 2 ** 50 });
    const loss = step(large);
    spy.mockRestore();
    await expect(loss.read()).rejects.toThrow(tl.OpError);
    expect([await valuesOf(v.read()), sgd.iterations.array()]).toEqual([[0, 1], 1n]);
    await step(onGpu([[2, 2]])).read();
    expect([await valuesOf(v.read()), sgd.iterations.array()]).toEqual([[-1, 0], 2n]);
  });

  test('a shader that does not compile rejects the read, and spares what came before', async () => {
    const device = await enableWebGPU();
    const before = tl.square(onGpu([1, 2]));
    const create = device.createShaderModule.bind(device);
    vi.spyOn(device, 'createShaderModule').mockImplementationOnce(() => create({ code: 'no' }));
    await expect(tl.softsign(before).read()).rejects.toThrow(refusal('UNAVAILABLE'));
    expect(await valuesOf(before)).toEqual([1, 4]);
    await expectSameValues(tl.softsign(before), tl.tensor([0.5, 0.8]));
  });

  test('a lost device rejects the read, and the CPU keeps working', async () => {
    const x = tl.square(onGpu([1, 2]));
    (await enableWebGPU()).destroy();
    await expect(x.read()).rejects.toThrow(refusal('UNAVAILABLE'));
    expect(tl.square([3]).array()).toEqual([9]);
    await enableWebGPU();
    await expect(tl.add(x, 1).read()).rejects.toThrow(refusal('UNAVAILABLE'));
  });

  test('with no adapter, the error is clear and the CPU keeps working', async () => {
    disableWebGPU();
    const gpu = { requestAdapter: async () => null };
    await expect(enableWebGPU({ gpu })).rejects.toThrow(
      refusal('UNAVAILABLE', 'there is no adapter'),
    );
    expect(tl.square([3]).array()).toEqual([9]);
  });
});
