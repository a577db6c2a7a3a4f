// Batch renormalization, which corrects a batch's statistics towards running ones.

import { stopGradient } from '../../../autodiff/custom-gradient.js';
import { add, clipByValue, div, maximum, minimum, mul, sub } from '../../../ops/math-arithmetic.js';
import { reshape } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import { asDType } from '../precision.js';

/** Bounds on the corrections of the scale, `r`, and of the mean, `d`. */
export interface RenormClipping {
  rmin?: number | null;
  rmax?: number | null;
  dmax?: number | null;
}

/** Moves a running average towards `value`, and returns the new one. */
export function updateAverage(average: Variable, value: Tensor, momentum: number): Tensor {
  const target = reshape(asDType(value, average.dtype), average.shape as number[]);
  const updated = add(mul(average, momentum), mul(target, 1 - momentum));
  average.assign(updated);
  return updated;
}

/** What `(x - mean) / stddev` is multiplied by, and what is then added. Gradients take both as given. */
export function corrections(
  batch: { mean: Tensor; stddev: Tensor },
  running: { mean: Tensor; stddev: Tensor },
  { rmin = null, rmax = null, dmax = null }: RenormClipping,
): { r: Tensor; d: Tensor } {
  let r = div(batch.stddev, running.stddev);
  let d = div(sub(batch.mean, running.mean), running.stddev);
  if (rmin !== null) r = maximum(r, rmin);
  if (rmax !== null) r = minimum(r, rmax);
  if (dmax !== null) d = clipByValue(d, -dmax, dmax);
  return { r: stopGradient(r), d: stopGradient(d) };
}
