// What a TFLite model shows and does, beyond its answers.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { cli, cliJson, scratch, scratchFile } from '../support/cli.js';
import { invalid } from '../support/errors.js';
import { caseNamed, expectAnswers, feedsOf, fileOf } from '../support/tflite-cases.js';

// The fake quantization of early_forms, whose gradient is not its slope.
const UNSMOOTH = ['t12'];

const load = (name: string) => tl.loadModel(fileOf(name));

async function stepsOf(name: string): Promise<string[]> {
  using model = await load(name);
  const feeds = feedsOf(model, caseNamed(name).runs[0]);
  model.run(feeds);
  model.run(feeds);
  const { nodes } = await tl.profile(() => model.run(feeds));
  return nodes.map(({ op }) => op);
}

describe('signatures', () => {
  test('show free sizes, and what levels stand for', async () => {
    using model = await load('classifier (int8)');
    const { inputs, outputs } = model.signatures.serving_default;
    const quantization = { scale: expect.closeTo(2 / 255, 6), zeroPoint: -1 };
    expect(Object.values(inputs)).toMatchObject([
      { dtype: 'int8', shape: [null, 7, 7, 3], quantization },
    ]);
    expect(Object.values(outputs)).toMatchObject([{ dtype: 'int8', shape: [null, 16] }]);
    expect(() => model.run(tl.zeros([1, 7, 7, 3]))).toThrow(invalid('must be int8'));
  });

  test('share their variables, and each runs only its own updates', async () => {
    using model = await load('signatures');
    expect(Object.keys(model.signatures)).toEqual(['serving_default', 'add', 'mix']);
    expect(model.signatures.serving_default).toEqual(model.signatures.add);
    const mix = () => model.run({ z: [10, 20], a: [1, 1] }, { signature: 'mix' });
    expect(mix().sum.array()).toEqual([12, 23]);
    expect(model.run({ amount: [3, 4] }, { signature: 'add' }).total.array()).toEqual([4, 6]);
    expect(mix().sum.array()).toEqual([15, 27]);
    expect(mix().difference.array()).toEqual([9, 19]);
  });

  test("keep the file's order where names are numbers", async () => {
    using model = await load('early_forms');
    expect(Object.keys(model.signatures.serving_default.inputs).slice(0, 2)).toEqual([
      '7:0',
      '3:0',
    ]);
  });
});

test("the file's tensors are fetched and fed by name", async () => {
  using model = await load('mediapipe_layers');
  const x = tl.reshape(tl.range(48, { dtype: 'float32' }), [1, 4, 6, 2]);
  const { t8, t9 } = model.run({ t7: x }, { outputs: ['t8', 't9'] });
  expect([...t8.data()].slice(0, 2)).toEqual([14, 15]);
  expect(new Set(t9.data())).toEqual(new Set([Math.fround(3.1)]));
  const { t10 } = model.run({ t8, t9: tl.zerosLike(t9) }, { outputs: 't10' });
  expect([...t10.data()].slice(0, 4)).toEqual([14, 15, 0, 0]);
});

test('zeros in its variables start a recurrent operator afresh', async () => {
  const recorded = caseNamed('sequence_lstm (plain)');
  using model = await load(recorded.name);
  const [first] = recorded.runs;
  model.run(feedsOf(model, first));
  expect(model.variables.map(({ trainable }) => trainable)).toEqual([false, false]);
  for (const state of model.variables) state.assign(tl.zerosLike(state));
  await expectAnswers(Object.values(model.run(feedsOf(model, first))), first, recorded);
});

describe('plans', () => {
  test.each(['float32', 'float16'])(
    '%s layers take their bias, padding and activation',
    async (kind) => {
      const alone = (await stepsOf(`classifier (${kind})`)).filter((op) =>
        /^(BiasAdd|Relu|Pad|Cast|Transpose)/.test(op),
      );
      expect(alone).toEqual([]);
    },
  );

  test('GELU and layer normalization are each one step', async () => {
    const steps = await stepsOf('encoder (float32)');
    expect(steps.filter((op) => /Gelu/.test(op))).toHaveLength(1);
    expect(steps.filter((op) => /Mean|Rsqrt|Erf\b/.test(op))).toHaveLength(1);
  });

  test.each(['int8', 'uint8'])('a model in %s stays in integers', async (kind) => {
    const steps = await stepsOf(`classifier (${kind})`);
    expect(steps.filter((op) => !/^(_Int8|Squeeze)/.test(op))).toEqual([]);
  });

  test('weights in dynamic range are not widened', async () => {
    using model = await load('encoder (dynamic range)');
    const isLargeFloat = ({ dtype, size }: tl.Tensor) => dtype === 'float32' && size! >= 1024;
    const outputs = model.graph.operations.flatMap((node) => node.outputs);
    expect(outputs.filter(isLargeFloat).map(({ name }) => name)).toEqual([]);
    expect(await stepsOf('encoder (dynamic range)')).toContain('_DynamicRangeMatMul');
  });
});

test.each([
  'classifier (float16)',
  'activations (float32)',
  'images (float32)',
  'early_forms',
  'control_flow (float32)',
  'sequence_lstm (plain)',
])('a tape follows %s', async (name) => {
  using model = await load(name);
  const feeds = feedsOf(model, caseNamed(name).runs[0]);
  const [key, given] = Object.entries(feeds).find(([, { dtype }]) => dtype === 'float32')!;
  // Away from the kinks that round numbers lie on.
  const wave = tl.sin(
    tl.reshape(tl.range(given.size!, { dtype: 'float32' }), given.shape as number[]),
  );
  const x = tl.add(given, tl.mul(tl.cos(tl.mul(wave, 50)), 0.03));
  const { outputs } = model.signatures.serving_default;
  const wanted = Object.keys(outputs).filter(
    (each) => outputs[each].dtype === 'float32' && !UNSMOOTH.includes(each),
  );
  const loss = (at: tl.Tensor) => {
    for (const state of model.variables) state.assign(tl.zeros(state.shape as number[]));
    const results = Object.values(model.run({ ...feeds, [key]: at }, { outputs: wanted }));
    return tl.addN(results.map((each) => tl.reduceMean(tl.sin(each))));
  };
  using tape = new tl.GradientTape();
  tape.watch(x);
  const gradient = tape.gradient(
    tape.record(() => loss(x)),
    x,
  ) as tl.Tensor;
  const slope = tl.reduceSum(tl.mul(gradient, wave)).array() as number;
  const [after, before] = [1e-3, -1e-3].map(
    (step) => loss(tl.add(x, tl.mul(wave, step))).array() as number,
  );
  expect(Math.abs((after - before) / 2e-3 - slope)).toBeLessThan(2e-3 + 0.02 * Math.abs(slope));
});

test.each([
  'classifier (float16)',
  'classifier (int8)',
  'encoder (dynamic range)',
  'control_flow (float32)',
  'text (flex)',
])('%s is saved and frozen', async (name) => {
  const recorded = caseNamed(name);
  const [run] = recorded.runs;
  using model = await load(name);
  const { inputs, outputs } = model.signatures.serving_default;
  const feeds = Object.entries(feedsOf(model, run)).map(
    ([key, x]) => [inputs[key].name, x] as const,
  );
  const names = Object.values(outputs).map((each) => each.name);
  for (const source of [await model.save(), tl.freeze(model)]) {
    using copy = await tl.loadModel(source);
    await expectAnswers(Object.values(copy.run(new Map(feeds), { outputs: names })), run, recorded);
  }
});

test('a saved model goes on from its state', async () => {
  const recorded = caseNamed('variables (float32)');
  const [first, second] = recorded.runs;
  using model = await load(recorded.name);
  model.run(feedsOf(model, first));
  using copy = await tl.loadModel(await model.save());
  await expectAnswers(Object.values(copy.run(feedsOf(model, second))), second, recorded);
});

test('a model keeps no view of its bytes, and frees all that it holds', async () => {
  const recorded = caseNamed('integer_lstm');
  const before = tl.memory();
  const bytes = fileOf(recorded.name).slice();
  const model = await tl.loadModel(bytes);
  bytes.fill(0);
  expect(tl.memory().numTensors).toBeLessThanOrEqual(before.numTensors);
  await expectAnswers(
    Object.values(model.run(feedsOf(model, recorded.runs[0]))),
    recorded.runs[0],
    recorded,
  );
  const held = tl.memory().numBytes;
  model.dispose();
  expect(tl.memory().numBytes).toBeLessThan(held);
});

test('the command line takes a file, or a folder that holds one', () => {
  mkdirSync(join(scratch, 'folder'));
  scratchFile('folder/labels.txt', 'cat');
  scratchFile('folder/a.tflite', fileOf('classifier (uint8)'));
  expect(cli(['inspect', 'folder']).stdout).toMatch(
    /uint8 +\[\?, 7, 7, 3\].*scale 0\.0078\d+, zero point 127/,
  );
  const path = scratchFile('counter.tflite', fileOf('signatures'));
  expect(cliJson(['run', path, '-s', 'add', '-i', 'amount=[1, 1]'])).toMatchObject({
    total: [2, 3],
  });
});
