// A damaged or unsupported .tflite file is refused by an OpError, quickly, and leaves nothing behind.

import * as tl from 'tensorloom';
import { expect, test } from 'vitest';

import { mutateFlatbuffer } from '../../fuzz/load-model/mutate-flatbuffer.mjs';
import { Dice } from '../../fuzz/load-model/mutate-text.mjs';
import { invalid, refusal } from '../support/errors.js';
import { casesOf, FAMILIES, feedsOf, fileOf } from '../support/tflite-cases.js';

const MUTANTS = Number(process.env.TFLITE_MUTANTS ?? 400);

test('unsupported operators are listed in one error', async () => {
  const listed = /: FlexDecodeBmp \(custom\), SKIP_GRAM, edgetpu-custom-op \(custom\)$/;
  await expect(tl.loadModel(fileOf('unsupported'))).rejects.toEqual(
    refusal('UNIMPLEMENTED', listed),
  );
});

test.each([
  ['recursive', 'a subgraph calls itself'],
  ['deep', 'nested more than 32 deep'],
  ['exponential', 'needs more nodes than a file of its size can'],
  ['huge_sparse', 'needs more memory'],
  ['huge_state', 'needs more memory'],
  ['sparse_index', "the indices of 't0' do not fit its shape"],
  ['short_buffer', "'t0' has 12 bytes, but its shape [4] needs 16"],
  ['no_value', "'t0' is used before it has a value"],
  ['missing_tensor', 'refers to tensor 9, but has 1'],
  ['few_scales', "the scales and zero points of 't0' do not fit"],
  ['endless_options', "Its options have no valid 'window_size'"],
  ['wrong_shapes', 'Operator 0, RESHAPE: '],
])('%s', async (name, message) => {
  await tl.init();
  const { numTensors, numBytes } = tl.memory();
  await expect(tl.loadModel(fileOf(name))).rejects.toEqual(invalid(message));
  expect(tl.memory()).toMatchObject({ numTensors, numBytes });
});

test.each(['classifier (int8)', 'after_the_flatbuffer'])('%s, cut short', async (name) => {
  const bytes = fileOf(name);
  for (const length of [8, 30, bytes.length >> 1, bytes.length - 12])
    await expect(tl.loadModel(bytes.subarray(0, length))).rejects.toEqual(invalid('cut short'));
});

test('a file that is only named like one', async () => {
  const files = new Map([['model.tflite', Uint8Array.of(1, 2, 3)]]);
  await expect(tl.loadModel(files)).rejects.toEqual(invalid('named like a TFLite model'));
});

test('a mutated file runs or is refused', { timeout: 60_000 + 100 * MUTANTS }, async () => {
  const cases = FAMILIES.flatMap(casesOf);
  const dice = new Dice(1);
  const { numTensors } = tl.memory();
  const faults = new Set<string>();
  let numRun = 0;
  for (let count = 0; count < MUTANTS; count++) {
    const { name, runs } = cases[count % cases.length];
    try {
      const bytes = mutateFlatbuffer(fileOf(name), dice);
      using model = await tl.loadModel(bytes, { signal: AbortSignal.timeout(2000) });
      const { length } = Object.keys(model.signatures.serving_default.inputs);
      if (length > runs[0].inputs.length) continue;
      tl.tidy(() => void model.run(feedsOf(model, runs[0]), { timeoutInMs: 100 }));
      numRun++;
    } catch (error) {
      const isRefusal = error instanceof tl.OpError && !/INTERNAL|UNKNOWN/.test(error.code);
      if (!isRefusal) faults.add(`${name}: ${(error as Error).stack}`);
    }
  }
  expect([...faults]).toEqual([]);
  expect(numRun).toBeGreaterThan(MUTANTS / 20);
  expect(tl.memory().numTensors).toBeLessThanOrEqual(numTensors);
});
