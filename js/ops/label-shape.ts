// The check that losses make of their labels.

import { invalidArgument } from '../base/errors.js';
import type { Tensor } from '../values/tensor.js';

/**
 * Throws if `labels` is known not to have the shape of `predictions` up to axis `end`. Labels of
 * `[n]` would broadcast against predictions of `[n, 1]`, and train a wrong model in silence.
 */
export function requireLabelShape(
  caller: string,
  labels: Tensor,
  predictions: Tensor,
  end?: number,
): void {
  const expected = predictions.shape?.slice(0, end);
  const actual = labels.shape;
  if (!expected || !actual) return;
  const agrees = (size: number | null, axis: number) =>
    size === null || (actual[axis] ?? size) === size;
  if (expected.length === actual.length && expected.every(agrees)) return;
  throw invalidArgument(
    `${caller} needs labels of shape ${JSON.stringify(expected)} for predictions of shape ` +
      `${JSON.stringify(predictions.shape)}, but got ${JSON.stringify(actual)}`,
  );
}
