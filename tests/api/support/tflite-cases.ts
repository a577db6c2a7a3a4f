// The cases that scripts/tensorflow/make_tflite_cases.py records.

import * as tl from 'tensorloom';
import { expect } from 'vitest';

import { packedCases } from './fixtures.js';
import { decode, expectRecorded, type Recorded } from './recorded.js';
import { tfliteFiles } from './tflite-files.mjs';

export interface TfliteRun {
  inputs: Recorded[];
  outputs: Recorded[];
}

export interface TfliteCase {
  name: string;
  /** One after another, on one model. */
  runs: TfliteRun[];
  /** How far a level may be off. */
  steps?: number;
  /** How far a float may be off in dynamic range, relative to the largest. */
  share?: number;
}

export const FAMILIES = ['converted', 'operators', 'recurrent', 'stablehlo', 'weights'];

export const casesOf = (family: string) => packedCases<TfliteCase>(`tflite/${family}.jsonl.gz`);

export const caseNamed = (wanted: string) =>
  FAMILIES.flatMap(casesOf).find(({ name }) => name === wanted)!;

export const fileOf = (name: string): Uint8Array => tfliteFiles().get(name)!;

export function feedsOf(model: tl.Model, { inputs }: TfliteRun): Record<string, tl.Tensor> {
  const keys = Object.keys(model.signatures.serving_default.inputs);
  return Object.fromEntries(keys.map((key, index) => [key, decode(inputs[index])]));
}

export async function expectAnswers(
  results: tl.Tensor[],
  { outputs }: TfliteRun,
  { steps, share }: TfliteCase,
) {
  expect(results).toHaveLength(outputs.length);
  for (const [index, result] of results.entries()) {
    const [recorded, what] = [outputs[index], `output ${index}`];
    const isLevels = /int(8|16)/.test(recorded.dtype);
    if (!(isLevels ? steps : share)) {
      await expectRecorded(result, recorded, what);
      continue;
    }
    expect([result.dtype, result.shape], what).toEqual([recorded.dtype, recorded.shape]);
    const [got, want] = [result, decode(recorded)].map((each) => tl.cast(each, 'float32'));
    const largest = (x: tl.Tensor) => tl.reduceMax(tl.abs(x)).array() as number;
    const slack = isLevels ? steps! : share! * largest(want);
    expect(largest(tl.sub(got, want)), what).toBeLessThanOrEqual(slack);
  }
}
