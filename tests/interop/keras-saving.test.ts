// Keras 3 opens the `.keras` files that are saved here, and TensorFlow the SavedModels.

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

import * as tl from 'tensorloom';
import { describe, expect } from 'vitest';

import { savableCasesOf, FAMILIES, loadCase } from '../api/support/keras-cases.js';
import { loadKeras } from '../api/support/keras-saving.js';
import { batchFor, feedsFor, WIRINGS } from '../api/support/keras-wirings.js';
import { expectRecorded, type Recorded } from '../api/support/recorded.js';
import { decode, encode, encodeAll, type EncodedTensors } from './support/tensorflow.js';
import { testsWithPython } from './support/with-python.js';

interface Prediction {
  outputs: Recorded[];
  numTrainable: number;
}

const { input, layers, sequential } = tl.keras;
const { jobs, testWithPython } = testsWithPython('keras_jobs.py');

async function expectAll(answers: readonly Recorded[], wanted: readonly Recorded[]) {
  expect(answers).toHaveLength(wanted.length);
  for (const [i, each] of answers.entries()) await expectRecorded(decode(each), wanted[i], `${i}`);
}

/** Checks what Keras makes of the file against `model`. */
async function askKeras(model: tl.keras.KerasModel, path: string) {
  const batch = batchFor(model);
  const ours = await Promise.all(Object.values(model.run(feedsFor(model, batch))).map(encode));
  const inputs = await Promise.all(batch.map(encode));
  const answer = jobs.add<Prediction>('predict', { path, inputs });
  return async () => {
    await expectAll(answer().outputs, ours);
    expect(answer().numTrainable).toBe(model.trainableWeights.length);
  };
}

describe.each(FAMILIES)('Keras gives the recorded answers of %s', (family) => {
  for (const recorded of savableCasesOf(family)) {
    testWithPython(recorded.name, async (folder) => {
      using model = await loadCase(recorded);
      const path = join(folder, 'model.keras');
      await model.save(path);
      const answer = jobs.add<Prediction>('predict', { path, inputs: recorded.inputs });
      return () => expectAll(answer().outputs, recorded.outputs);
    });
  }
});

describe('Keras gives our answers for', () => {
  for (const [name, make] of Object.entries(WIRINGS)) {
    testWithPython(name, async (folder) => {
      const [model, path] = [make(), join(folder, 'model.keras')];
      await model.save(path);
      return askKeras(model, path);
    });
  }

  testWithPython('what the example of transfer learning saves', async (folder) => {
    const path = join(folder, 'tuned.keras');
    const script = fileURLToPath(new URL('../../examples/transfer-learning.mjs', import.meta.url));
    const printed = execFileSync(process.execPath, [script, '--out', path], { encoding: 'utf8' });
    expect(Number(/names (\d+)%/.exec(printed)![1])).toBeGreaterThan(80);
    const tuned = await loadKeras(path);
    expect(tuned.trainableWeights).toHaveLength(4);
    return askKeras(tuned, path);
  });
});

describe('Keras goes on training as we do, with', () => {
  const { optimizers } = tl;
  const OPTIMIZERS = {
    Adam: () => new optimizers.Adam({ learningRate: 0.05 }),
    'SGD with momentum': () => new optimizers.SGD({ learningRate: 0.1, momentum: 0.9 }),
    'Adagrad at a rate that is a whole number': () => new optimizers.Adagrad({ learningRate: 1 }),
  };
  for (const [name, make] of Object.entries(OPTIMIZERS)) {
    testWithPython(name, async (folder) => {
      const model = WIRINGS['a frozen base, and a frozen layer after it']();
      model.compile({ optimizer: make(), loss: 'mse', metrics: ['mae'] });
      const [[x], y] = [batchFor(model), tl.fill([2, 3], 0.25)];
      const fit = async () =>
        (await model.fit(x, y, { epochs: 3, shuffle: false, verbose: 0 })).history.loss;
      await fit();
      const path = join(folder, 'model.keras');
      await model.save(path);
      const args = { path, x: await encode(x), y: await encode(y), epochs: 3 };
      const [answer, ours] = [jobs.add<number[]>('go_on_training', args), await fit()];
      return () => expect(answer()).toEqual(ours.map((loss) => expect.closeTo(loss, 5)));
    });
  }
});

describe('TensorFlow gives our answers, call after call, for the SavedModel of', () => {
  const MODELS: Record<string, () => [tl.keras.KerasModel, tl.Tensor?]> = {
    'named inputs and outputs': () => [
      WIRINGS['objects of inputs and outputs, and an input that is not used'](),
    ],
    'masked loops over any number of steps': () => [
      sequential([
        input({ shape: [null], dtype: 'int32' }),
        layers.embedding(5, 3, { maskZero: true }),
        layers.bidirectional(layers.gru(2, { returnSequences: true })),
        layers.lstm(2),
      ]),
      tl.tensor(Int32Array.of(1, 4, 0, 2, 3, 3), { shape: [2, 3] }),
    ],
    'a stateful layer': () => [
      sequential([input({ batchShape: [2, 4, 3] }), layers.lstm(2, { stateful: true })]),
    ],
    'a vocabulary': () => [
      sequential([
        input({ shape: [2], dtype: 'string' }),
        layers.stringLookup({ vocabulary: ['a', 'é'] }),
        layers.embedding(3, 2),
      ]),
      tl.tensor([['é', 'other']]),
    ],
  };
  for (const [name, make] of Object.entries(MODELS)) {
    testWithPython(name, async (path) => {
      const [model, given] = make();
      const feeds = feedsFor(model, given ? [given] : batchFor(model));
      const call = () => encodeAll(Object.entries(model.run(feeds)));
      // A state is saved as it is by then.
      await call();
      await model.save(path);
      const inputs = await encodeAll(Object.entries(feeds));
      const answer = jobs.add<EncodedTensors[]>('serve', { path, inputs, calls: 2 });
      const ours = [await call(), await call()];
      return async () => {
        for (const [index, outputs] of ours.entries()) {
          const theirs = Object.keys(outputs).map((key) => answer()[index][key]);
          await expectAll(theirs, Object.values(outputs));
        }
      };
    });
  }
});
