// TFLite models on the GPU.
import * as tl from 'tensorloom';
import { enableWebGPU } from 'tensorloom/webgpu';
import { beforeAll, describe, expect, test } from 'vitest';

import { caseNamed, expectAnswers, feedsOf, fileOf } from '../api/support/tflite-cases.ts';
import { hasGpu } from './support/adapter.mjs';
import { defaultDevice } from './support/devices.mjs';

describe.skipIf(!hasGpu)("device: 'webgpu'", () => {
  beforeAll(async () => {
    await tl.init();
    await enableWebGPU({ device: await defaultDevice() });
  });

  test.each([
    'classifier (float16)',
    'encoder (float32)',
    'images (float32)',
    'sparse',
    'sequence_lstm (plain)',
  ])("%s gives the interpreter's answers", async (name) => {
    const recorded = caseNamed(name);
    using model = await tl.loadModel(fileOf(name), { device: 'webgpu' });
    for (const run of recorded.runs) {
      const results = Object.values(await model.runAsync(feedsOf(model, run)));
      expect(model.placement).toMatchObject({ device: 'webgpu', bytesFromGpu: 0 });
      await expectAnswers(await Promise.all(results.map((each) => each.toCpu())), run, recorded);
    }
  });
});
