// A training step that was traced here goes on in a TensorFlow cluster, and then comes back.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { expect, test } from 'vitest';

import { range } from '../api/support/indexing.js';
import { batchAt, embeddingRun, scratchFolder } from '../api/support/saving.js';
import { expectNear } from '../api/support/training.js';
import { runPython } from './support/tensorflow.js';

test('two workers take turns at the steps', { timeout: 600_000 }, async () => {
  await tl.init();
  const { step, predict } = embeddingRun(new tl.optimizers.Adam({ learningRate: 0.1 }));
  const options = { inputSignature: [{ name: 'ids', dtype: 'int32', shape: [null] }] } as const;
  const train = tl.trace((ids: tl.Tensor) => ({ loss: step(ids) }), options);
  for (const ids of range(3).map(batchAt)) train(ids);

  const folder = scratchFolder();
  const [model, batchFile, output] = ['model', 'batches.json', 'output'].map((name) =>
    join(folder, name),
  );
  await tl.saveModel(model, { train, serving_default: tl.trace(predict, options) });
  const batches = range(6).map((i) => ({ ids: batchAt(3 + i) }));
  writeFileSync(batchFile, JSON.stringify(batches));
  const printed = runPython('examples/train_on_cluster.py', [model, batchFile, output]);
  const results = printed
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

  expect(results.map(({ device }) => /worker.*task:(\d)/.exec(device)?.[1]).join('')).toBe(
    '010101',
  );
  expectNear(
    tl.stack(batches.map(({ ids }) => train(ids).loss)),
    results.map(({ loss }) => loss),
    1e-5,
  );
  const { output_0 } = (await tl.loadModel(output)).run(range(6));
  expectNear(output_0, [...predict(range(6)).data()] as number[], 1e-5);
});
