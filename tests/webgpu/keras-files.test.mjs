// Keras's files on the GPU.
import * as tl from 'tensorloom';
import { enableWebGPU } from 'tensorloom/webgpu';
import { beforeAll, describe, expect, test } from 'vitest';

import { casesOf, loadCase } from '../api/support/keras-cases.ts';
import { kerasFiles, recordingOf } from '../api/support/keras-files.ts';
import { decode, expectRecorded } from '../api/support/recorded.ts';
import { hasGpu } from './support/adapter.mjs';
import { defaultDevice } from './support/devices.mjs';

const NAMES = ['partly_frozen (keras3)', 'convolutional (compressed)', 'perceptron (keras2_tfjs)'];

describe.skipIf(!hasGpu).each(['webgpu', 'auto'])("device: '%s'", (device) => {
  beforeAll(async () => {
    await tl.init();
    await enableWebGPU({ device: await defaultDevice() });
  });

  test.each(NAMES)("%s gives Keras's answers, and follows its weights", async (name) => {
    const { inputs, outputs } = recordingOf(name);
    using model = await tl.loadModel(kerasFiles(name), { device });
    const run = async () => Object.values(await model.runAsync(decode(inputs[0])))[0].toCpu();
    await expectRecorded(await run(), outputs[0], name);
    if (device === 'webgpu') expect(model.placement).toMatchObject({ device, bytesFromGpu: 0 });
    model.layers.at(-1).setWeights(model.layers.at(-1).weights.map(({ shape }) => tl.zeros(shape)));
    expect(new Set((await run()).data())).toEqual(new Set([0]));
  });

  test("int8 layers give Keras's answers", async () => {
    const recorded = casesOf('quantized').find(({ name }) => name.startsWith('reversible'));
    using model = await loadCase(recorded, { device });
    const results = Object.values(await model.runAsync(decode(recorded.inputs[0])));
    if (device === 'webgpu') expect(model.placement).toMatchObject({ device, bytesFromGpu: 0 });
    for (const [i, y] of results.entries())
      await expectRecorded(await y.toCpu(), recorded.outputs[i], `${i}`);
  });
});
