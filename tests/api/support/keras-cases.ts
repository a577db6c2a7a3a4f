// The cases that scripts/tensorflow/make_keras_cases.py records.

import { readdirSync } from 'node:fs';

import * as tl from 'tensorloom';
import { expect } from 'vitest';

import { packedCases } from './fixtures.js';
import { decode, expectRecorded, type Recorded } from './recorded.js';

export interface KerasCase {
  name: string;
  extension: string;
  /** A character for each byte. */
  file: string;
  inputs: Recorded[];
  outputs: Recorded[];
  /** One call in training. The gradients are of the sum of the outputs' sines. */
  training?: Record<'outputs' | 'gradients' | 'weights', Recorded[]>;
  isOnlyInKeras2?: true;
}

/** But for those whose models Keras 3 cannot hold, which have tests of their own. */
export const FAMILIES = readdirSync(new URL('../../fixtures/keras', import.meta.url))
  .filter((name) => name.endsWith('.jsonl.gz') && !name.startsWith('unsavable'))
  .map((name) => name.replace('.jsonl.gz', ''));

export const casesOf = (family: string) => packedCases<KerasCase>(`keras/${family}.jsonl.gz`);

export const savableCasesOf = (family: string) =>
  casesOf(family).filter(({ isOnlyInKeras2 }) => !isOnlyInKeras2);

export const bytesOf = ({ file }: KerasCase) => new Uint8Array(Buffer.from(file, 'latin1'));

export const loadCase = (recorded: KerasCase, options?: tl.LoadModelOptions) =>
  tl.loadModel(bytesOf(recorded), options) as Promise<tl.keras.KerasModel>;

export async function expectKerasAnswers(model: tl.Model, { inputs, outputs }: KerasCase) {
  const keys = Object.keys(model.signatures.serving_default.inputs);
  const results = Object.values(model.run(new Map(keys.map((key, i) => [key, decode(inputs[i])]))));
  expect(results).toHaveLength(outputs.length);
  for (const [i, result] of results.entries()) await expectRecorded(result, outputs[i], `${i}`);
}
