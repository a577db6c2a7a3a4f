// Whole models on a device with WebGPU's default limits and no optional features.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { enableWebGPU } from 'tensorloom/webgpu';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';

import { callsOf, MODELS } from '../api/support/models.ts';
import { expectClose } from '../api/support/plans.ts';
import { decode, expectRecorded } from '../api/support/recorded.ts';
import { chromiumPath, launchChromium } from '../browser/support/chromium.mjs';
import { serve } from '../browser/support/server.mjs';
import { hasGpu } from './support/adapter.mjs';
import { countCalls } from './support/calls.mjs';
import { defaultDevice } from './support/devices.mjs';
import { expectAnswersAsync, feedsOf } from './support/models.mjs';

// The float32 models for vision and attention, with the most dispatches that a warm run may make.
const MAX_DISPATCHES = {
  keras_attention: 12,
  keras_int8_attention: 46,
  keras_mobile_net: 11,
  keras_segmenter: 11,
  keras_transformer: 28,
};

const load = (name, device) => tl.loadModel(join(MODELS, name), { device });

/**
 * The float32 nodes whose values follow from `sources`, as a placement gives them: op and name, with
 * calls inlined. What follows from the weights alone may be prepared, once, on the CPU.
 */
function* floatNodesAfter(sources, prefix = '') {
  const reached = new Set(sources.map(({ op }) => op));
  for (const node of reached) {
    if (node.type === 'Shape') continue;
    node.outputs.flatMap((output) => output.consumers()).forEach((user) => reached.add(user));
  }
  for (const node of reached) {
    const { type, name, inputs, outputs } = node;
    if (outputs.some(({ dtype }) => dtype === 'float32')) yield `${type} ${prefix}${name}`;
    for (const body of tl.functionBodies(node)) {
      const given = body.inputs.filter((_, i) => reached.has(inputs[i].op));
      yield* floatNodesAfter(given, `${prefix}${name}/`);
      body.graph.dispose();
    }
  }
}

describe.skipIf(!hasGpu)('on the GPU', () => {
  beforeAll(async () => enableWebGPU({ device: await defaultDevice() }));

  test.each(readdirSync(MODELS))("%s gives TensorFlow's answers", async (name) => {
    using model = await load(name, 'webgpu');
    await expectAnswersAsync(model, name);
  });

  describe.each(Object.entries(MAX_DISPATCHES))('%s', (name, maxDispatches) => {
    const feeds = () => feedsOf(callsOf(name)[0]);
    const runAndRead = async (model) => {
      const given = feeds();
      const results = await model.runAsync(given);
      await Object.values(results)[0].read();
      tl.dispose([given, results]);
    };
    let model;
    beforeAll(async () => {
      model = await load(name, 'webgpu');
      // Pooled buffers take a few runs to settle into their roles.
      for (let run = 0; run < 3; run++) await runAndRead(model);
      return () => model.dispose();
    });

    test('has every float32 node there', () => {
      const inputs = Object.values(model.signatures.serving_default.inputs);
      const floats = new Set(floatNodesAfter(inputs.map(({ name }) => model.graph.tensor(name))));
      const { nodes, bytesFromGpu } = model.placement;
      const computing = nodes.filter(({ name, op }) => floats.has(`${op} ${name}`));
      expect(computing.length).toBeGreaterThan(10);
      expect(computing.filter(({ device }) => device !== 'webgpu')).toEqual([]);
      expect(bytesFromGpu).toBe(0);
    });

    test(`makes at most ${maxDispatches} dispatches when warm`, async () => {
      const { dispatchWorkgroups } = await countCalls(() => runAndRead(model));
      expect(dispatchWorkgroups).toBeLessThanOrEqual(maxDispatches);
    });

    test('submits once when warm, makes nothing, and reads back only its result', async () => {
      // On a busy machine, a run would let the event loop turn, and submit what it has so far.
      const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
      onTestFinished(() => clock.mockRestore());
      const given = feeds();
      let results;
      const running = await countCalls(async () => (results = await model.runAsync(given)));
      const reading = await countCalls(() => Object.values(results)[0].read());
      tl.dispose([given, results]);
      const nothingMade = { createBuffer: 0, createBindGroup: 0, createComputePipeline: 0 };
      expect(running).toMatchObject({ ...nothingMade, submit: 1, mapAsync: 0 });
      expect(reading).toMatchObject({ ...nothingMade, dispatchWorkgroups: 0, mapAsync: 1 });
    });
  });

  // The steps are synchronous, so an op without a shader would throw.
  test.each(['keras_mobile_net', 'keras_transformer'])(
    'fine-tuning %s follows the CPU',
    async (name) => {
      async function train(device) {
        using model = await load(name);
        const variables = model.variables.filter(({ trainable }) => trainable);
        for (const variable of variables) variable.assign(variable.read().to(device));
        const [x] = feedsOf(callsOf(name)[0]).values();
        using optimizer = new tl.optimizers.SGD({ learningRate: 0.02, momentum: 0.5 });
        const loss = (inputs) => {
          const [y] = Object.values(model.run(inputs));
          return tl.reduceMean(tl.square(tl.sub(y.slice('..., 0'), 1)));
        };
        const step = tl.trace((inputs) => optimizer.minimize(() => loss(inputs), variables));
        const losses = tl.stack([0, 1, 2].map(() => step(x.to(device))));
        const results = [losses, ...variables.map((variable) => variable.read())];
        expect(results.filter((result) => result.device !== device)).toEqual([]);
        return Promise.all(results.map((result) => result.toCpu()));
      }
      const [expected, actual] = [await train('cpu'), await train('webgpu')];
      const [first, , last] = expected[0].data();
      expect(last).toBeLessThan(0.99 * first);
      actual.forEach((result, i) => expectClose(result, expected[i], `result ${i}`));
    },
  );
});

test.skipIf(!chromiumPath)('in Chromium, a model runs on the GPU from end to end', async () => {
  await tl.init();
  const [{ inputs, outputs }] = callsOf('keras_mobile_net');
  const [server, browser] = await Promise.all([serve(), launchChromium()]);
  try {
    const page = await browser.newPage();
    await page.goto(server.url);
    // As text, because Vitest would rewrite the imports of a function.
    const { classes, placement, automatic } = await page.evaluate(`(async () => {
      const tl = await import('tensorloom');
      await (await import('tensorloom/webgpu')).enableWebGPU();
      const load = (device) => tl.loadModel('tests/fixtures/models/keras_mobile_net', { device });
      const [model, auto] = await Promise.all([load('webgpu'), load('auto')]);
      const image = ${JSON.stringify(decode(inputs.image).array())};
      const [y] = Object.values(await model.runAsync({ image }));
      await auto.runAsync({ image });
      const classes = (await y.toCpu()).array();
      return { classes, placement: model.placement, automatic: auto.placement };
    })()`);
    await expectRecorded(tl.tensor(classes), Object.values(outputs)[0], 'classes');
    expect(automatic).toMatchObject({ device: 'cpu', reason: expect.stringMatching(/software/) });
    expect(placement).toMatchObject({ device: 'webgpu', bytesFromGpu: 0 });
  } finally {
    await browser.close();
    server.close();
  }
});
