// In a release build, the code that these need is a module of its own.
import { join } from 'node:path';

import * as tl from 'tensorloom/lite';
import { describe, expect, test, vi } from 'vitest';

import { MODELS } from '../api/support/models.ts';
import * as tflite from '../api/support/tflite-cases.ts';
import { hasGpu } from './support/adapter.mjs';
import { expectAnswersAsync } from './support/models.mjs';

// The helpers import it, which would load the full edition.
vi.mock('tensorloom', () => import('tensorloom/lite'));

describe.runIf(hasGpu)('tensorloom/lite on WebGPU', () => {
  test.each(['keras_mobile_net', 'keras_attention'])('%s', async (name) => {
    using model = await tl.loadModel(join(MODELS, name), { device: 'webgpu' });
    await expectAnswersAsync(model, name);
    expect(tl.listOps()).not.toContain('Tan');
  });

  test('a quantized TFLite file, whose ops are spelt in others', async () => {
    const recorded = tflite.caseNamed('classifier (int8)');
    using model = await tl.loadModel(tflite.fileOf(recorded.name), { device: 'webgpu' });
    const [run] = recorded.runs;
    const results = Object.values(await model.runAsync(tflite.feedsOf(model, run)));
    const onCpu = await Promise.all(results.map((result) => result.toCpu()));
    await tflite.expectAnswers(onCpu, run, { ...recorded, steps: 2 });
  });

  test('eager ops', async () => {
    const y = tl.add(tl.tensor([1, 2]).to('webgpu'), 1);
    expect([y.device, ...(await y.read())]).toEqual(['webgpu', 2, 3]);
  });
});
