// Network and image ops, and their gradients, against values recorded from TensorFlow.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { fixtureText } from '../support/fixtures.js';
import { expectNumbers, numbersOf, wave, waveValues } from '../support/waves.js';

beforeAll(() => tl.init());

const SAMPLES = 8;
const UPSTREAM_SEED = 20;

interface Summary {
  shape: number[];
  numbers: number[];
}

type Input = { shape: number[]; shift: number } | { values: number[]; dtype: tl.DType };

interface Case {
  op: string;
  inputs: Record<string, Input>;
  attrs: object;
  outputs: Summary[];
  gradients: Record<string, Summary>;
}

const cases = fixtureText('network-ops.jsonl')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line) as Case);

const rawOps = tl.rawOps as unknown as Record<string, (args: object) => tl.Tensor | tl.Tensor[]>;

function expectSummary(tensor: tl.Tensor, expected: Summary, what: string): void {
  expect(tensor.shape, what).toEqual(expected.shape);
  const values = numbersOf(tensor);
  const count = Math.min(SAMPLES, values.length);
  const samples = Array.from(
    { length: count },
    (_, i) => values[Math.floor((i * values.length) / count)],
  );
  const checksum = waveValues(values.length, 0).reduce((sum, w, i) => sum + w * values[i], 0);
  expectNumbers([...samples, checksum / Math.sqrt(values.length || 1)], expected.numbers, what);
}

test.each(cases)('$op, case %#', ({ op, inputs, attrs, outputs, gradients }) => {
  tl.tidy(() => {
    const tensors = Object.fromEntries(
      Object.entries(inputs).map(([name, input], seed) => [
        name,
        'shape' in input
          ? wave(input.shape, seed, input.shift)
          : tl.tensor(input.values, { dtype: input.dtype }),
      ]),
    );
    const run = () => {
      const result = rawOps[op]({ ...tensors, ...attrs });
      return result instanceof tl.Tensor ? [result] : [...result];
    };
    const results = run();
    outputs.forEach((expected, i) => expectSummary(results[i], expected, `output ${i}`));

    const names = Object.keys(gradients);
    if (names.length === 0) return;
    const { grads } = tl.valueAndGrads(
      () => tl.reduceSum(tl.mul(run()[0], wave(results[0].shape, UPSTREAM_SEED))),
      names.map((name) => tensors[name]),
    );
    names.forEach((name, i) =>
      expectSummary(tl.convertToTensor(grads[i]!), gradients[name], `gradient of ${name}`),
    );
  });
});
