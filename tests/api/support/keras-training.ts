// A model whose training can be worked out by hand, and comparisons with Keras's numbers.

import * as tl from 'tensorloom';
import { expect } from 'vitest';

import { expectNear } from './training.js';

/** Python's keyword arguments as options. */
export const inCamelCase = (settings: object) =>
  Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [
      key.replace(/_(.)/g, (_, next) => next.toUpperCase()),
      value,
    ]),
  );

const flat = (numbers: unknown) => [numbers].flat(4) as number[];

/** For numbers, or nested arrays of them. */
export function expectNumbers(actual: unknown, expected: unknown, tolerance = 1e-5): void {
  expectNear({ data: () => Float64Array.from(flat(actual)) }, flat(expected), tolerance);
}

export function expectHistory(
  actual: Record<string, number[]>,
  expected: typeof actual,
  tolerance = 1e-4,
): void {
  expect(Object.keys(actual).sort()).toEqual(Object.keys(expected).sort());
  for (const key in expected) expectNumbers(actual[key], expected[key], tolerance);
}

export const X = [[1], [2], [3], [4]];
export const Y = [2, 4, 6, 8];
export const QUIET = { verbose: 0, shuffle: false } as const;

/** `y = w * x` from `w = 0`. A step on all of X takes `w` 15% of the way to 2. */
export function line(options: tl.keras.CompileOptions = {}) {
  const { input, layers, sequential } = tl.keras;
  const layer = layers.dense(1, { useBias: false, kernelInitializer: 'zeros' });
  const model = sequential([input({ shape: [1] }), layer]);
  model.compile({ optimizer: 'sgd', loss: 'mse', ...options });
  return model;
}

export const slopeOf = (model: tl.keras.KerasModel) => model.weights[0].data()[0] as number;
export const stepsOf = (model: tl.keras.KerasModel) => Number(model.optimizer!.iterations);

export function* halves() {
  yield [X.slice(0, 2), Y.slice(0, 2)] as const;
  yield { x: X.slice(2), y: Y.slice(2) };
}
