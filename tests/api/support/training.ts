// The fixtures of scripts/tensorflow/make_training_fixtures.py, and the data that it starts from.

import { readFileSync } from 'node:fs';

import * as tl from 'tensorloom';
import { expect } from 'vitest';

import { range, sizeOf } from './indexing.js';

type Prepare = <Result>(fn: (...inputs: tl.Tensor[]) => Result) => typeof fn;

/** For `describe.each`: the ways to run a function. */
export const MODES: [string, Prepare][] = [
  ['eagerly', (fn) => fn],
  ['under trace', (fn) => tl.trace(fn)],
];

export function readCases<Case>(name: string): Case[] {
  const text = readFileSync(
    new URL(`../../fixtures/training/${name}.jsonl`, import.meta.url),
    'utf8',
  );
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export function wave(shape: number[], phase: number, dtype: tl.DType = 'float32'): tl.Tensor {
  return tl.tensor(
    range(sizeOf(shape)).map((i) => Math.sin(i * 1.7 + phase)),
    { shape, dtype },
  );
}

/** `tolerance` is relative above 1, and absolute below. */
export function expectNear(
  actual: { data(): tl.TensorData },
  expected: number[],
  tolerance = 1e-6,
): void {
  const isNear = (value: number, i: number) =>
    Math.abs(value - expected[i]) <= tolerance * Math.max(1, Math.abs(expected[i]));
  const values = Array.from(actual.data() as Float32Array);
  expect(values.map((value, i) => (isNear(value, i) ? expected[i] : value))).toEqual(expected);
}
