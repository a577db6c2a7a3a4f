// Quantized TFLite files on the GPU.
import * as tl from 'tensorloom';
import { enableWebGPU } from 'tensorloom/webgpu';
import { beforeAll, describe, expect, test } from 'vitest';

import { caseNamed, expectAnswers, feedsOf, fileOf } from '../api/support/tflite-cases.ts';
import { hasGpu } from './support/adapter.mjs';
import { defaultDevice } from './support/devices.mjs';

describe.skipIf(!hasGpu).each(['webgpu', 'auto'])("device: '%s'", (device) => {
  beforeAll(async () => {
    await tl.init();
    await enableWebGPU({ device: await defaultDevice() });
  });

  test.each(['classifier (int8)', 'classifier (dynamic range)'])(
    "the %s gives the interpreter's answers",
    async (name) => {
      const recorded = caseNamed(name);
      const [run] = recorded.runs;
      using model = await tl.loadModel(fileOf(name), { device });
      const results = Object.values(await model.runAsync(feedsOf(model, run)));
      const { nodes, bytesFromGpu } = model.placement;
      if (device === 'webgpu') {
        expect([results[0].device, bytesFromGpu]).toEqual([device, 0]);
        expect(nodes.map(({ op }) => op).join()).not.toMatch(/_Int8|_DynamicRange/);
      }
      await expectAnswers(await Promise.all(results.map((y) => y.toCpu())), run, recorded);
    },
  );
});
