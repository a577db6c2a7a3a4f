import * as tl from 'tensorloom';
import { disableWebGPU, enableWebGPU } from 'tensorloom/webgpu';
import { afterEach, describe, expect, test, vi } from 'vitest';

import { invalid, refusal } from '../api/support/errors.ts';
import { hasGpu } from './support/adapter.mjs';
import { onGpu, valuesOf } from './support/compare.mjs';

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
