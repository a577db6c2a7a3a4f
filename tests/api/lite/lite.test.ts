import { join } from 'node:path';

import * as tl from 'tensorloom/lite';
import { beforeAll, describe, expect, test, vi } from 'vitest';

import * as keras from '../support/keras-cases.js';
import { expectAnswers, MODELS } from '../support/models.js';
import * as tflite from '../support/tflite-cases.js';

// The helpers import it, which would load the full edition.
vi.mock('tensorloom', () => import('tensorloom/lite'));

const ADVICE = /'tensorloom\/lite'.*import 'tensorloom' instead/;
const refusal = (message: RegExp) =>
  expect.objectContaining({ code: 'UNIMPLEMENTED', message: expect.stringMatching(message) });

beforeAll(() => tl.init());

test.each([
  'detector',
  'keras_attention',
  'keras_int8_attention',
  'keras_mobile_net',
  'keras_segmenter',
  'keras_transformer',
])('the SavedModel %s gives the answers of TensorFlow', async (name) => {
  using model = await tl.loadModel(join(MODELS, name));
  await expectAnswers(model, name);
});

test('a tensor inside a function is fetched, and a wrong name gets near ones', async () => {
  using model = await tl.loadModel(join(MODELS, 'linear'));
  const name = 'StatefulPartitionedCall/StatefulPartitionedCall/matmul';
  const results = await model.runAsync([[1, 2]], { outputs: [name, 'y'] });
  expect([results[name].array(), results.y.array()]).toEqual([[[6, 9, 12]], [[6.5, 8.5, 12]]]);
  expect(() => model.run([[1, 2]], { outputs: 'matmull' })).toThrow(`like it: '${name}'`);
});

async function expectTfliteAnswers(recorded: tflite.TfliteCase) {
  using model = await tl.loadModel(tflite.fileOf(recorded.name));
  for (const run of recorded.runs) {
    const results = model.run(tflite.feedsOf(model, run));
    await tflite.expectAnswers(Object.values(results), run, recorded);
  }
}

/** The share of the cases that run. Any other must be refused with the advice. */
async function shareThatRuns<Case>(cases: Case[], run: (each: Case) => Promise<void>) {
  let refused = 0;
  for (const each of cases) {
    await run(each).catch((error: Error) => {
      if (!(error instanceof tl.OpError) || !ADVICE.test(error.message)) throw error;
      refused++;
    });
  }
  return 1 - refused / cases.length;
}

test.each(['core', 'sequences'])('most Keras files of the family %s run', async (family) => {
  const cases = keras.casesOf(family).filter((_, i) => i % 3 === 0);
  const share = await shareThatRuns(cases, async (recorded) => {
    using model = await keras.loadCase(recorded);
    await keras.expectKerasAnswers(model, recorded);
  });
  expect(share).toBeGreaterThan(0.8);
});

test("Keras's int8 files run", async () => {
  for (const recorded of keras.casesOf('quantized')) {
    using model = await keras.loadCase(recorded);
    await keras.expectKerasAnswers(model, recorded);
  }
});

test("TFLite's detectors and MediaPipe's operators run", async () => {
  const cases = tflite
    .casesOf('operators')
    .filter(({ name }) => /detect|suppress|mediapipe|argmax/i.test(name));
  expect(cases.length).toBeGreaterThan(5);
  for (const recorded of cases) await expectTfliteAnswers(recorded);
});

test.each(['converted', 'recurrent', 'weights'])('most TFLite files of %s run', async (family) => {
  const share = await shareThatRuns(tflite.casesOf(family), expectTfliteAnswers);
  expect(share).toBeGreaterThan(0.7);
});

test('pre- and post-processing', () => {
  const pixels = tl.tensor([[[0], [255]]], { dtype: 'uint8' });
  const resized = tl.div(tl.image.resize(pixels, [1, 4]), 255);
  expect([...resized.data()]).toEqual([0, 0.25, 0.75, 1]);
  expect(tl.topK(tl.softmax(tl.reshape(resized, [-1])), 2).indices.array()).toEqual([3, 2]);
});

describe('what lite lacks is refused, with the name of the full entry point', () => {
  test('a model loads, and one error lists its ops', async () => {
    using model = await tl.loadModel(join(MODELS, 'keras_sentiment'));
    expect(() => model.run(['good'])).toThrow(refusal(/StringLower.*LookupTableImportV2.*lite/));
  });

  test.each(['float64', 'complex64', 'uint32', 'uint64'] as const)('computing in %s', (dtype) => {
    const x = tl.cast([1, 2], dtype);
    expect(tl.cast(tl.reverse(x, [0]), 'int32').array()).toEqual([2, 1]);
    expect(() => tl.add(x, x)).toThrow(refusal(ADVICE));
  });

  test('training and saving', async () => {
    const [recorded] = keras.casesOf('core');
    using model = await keras.loadCase(recorded);
    await expect(model.save()).rejects.toThrow(ADVICE);
    await expect(model.save('never-written.keras')).rejects.toThrow(ADVICE);
  });
});
