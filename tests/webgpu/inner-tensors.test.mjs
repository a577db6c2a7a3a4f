// A tensor inside a function, from a model on the GPU.
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { enableWebGPU } from 'tensorloom/webgpu';
import { expect, test } from 'vitest';

import { refusal } from '../api/support/errors.ts';
import { MODELS } from '../api/support/models.ts';
import { hasGpu } from './support/adapter.mjs';

test.skipIf(!hasGpu).each(['webgpu', 'auto'])('with the device %s', async (device) => {
  await enableWebGPU();
  using model = await tl.loadModel(join(MODELS, 'linear'), { device });
  const name = 'StatefulPartitionedCall/StatefulPartitionedCall/matmul';
  const results = await model.runAsync([[1, 2]], { outputs: [name, 'y'] });
  expect([...(await results[name].read())]).toEqual([6, 9, 12]);
  expect([...(await results.y.read())]).toEqual([6.5, 8.5, 12]);
  expect(results[name].device).toBe(device === 'auto' ? 'cpu' : device);
  expect(model.placement.device).toBe(results[name].device);
});

test.skipIf(!hasGpu)('item() on the GPU is refused as array() is', async () => {
  await enableWebGPU();
  const x = tl.negative(tl.tensor([2]).to('webgpu'));
  expect(() => x.item()).toThrow(refusal('FAILED_PRECONDITION', 'read()'));
  expect((await x.toCpu()).item()).toBe(-2);
});
