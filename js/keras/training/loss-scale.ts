// Gradients in float16 vanish unless the loss is scaled up. As in Keras, the scale grows until one
// overflows, and that step is left out.

import { mapValues, valuesOf, type DenseOrSparse } from '../../ops/dense-or-sparse.js';
import { stack } from '../../ops/join-split.js';
import { add, div, mul } from '../../ops/math-arithmetic.js';
import { cast } from '../../ops/math-functions.js';
import { equal, isFinite, logicalAnd, logicalNot, where } from '../../ops/math-logic.js';
import { reduceAll } from '../../ops/reductions.js';
import { cond } from '../../trace/control-flow.js';
import type { Tensor } from '../../values/tensor.js';
import { slotVariable, type Variable } from '../../variables/variable.js';

export interface LossScaleSettings {
  initialScale?: number;
  dynamicGrowthSteps?: number;
}

export class LossScale {
  readonly settings: Required<LossScaleSettings>;
  /** Since the scale last changed. */
  readonly numSteps: Variable;
  readonly scale: Variable;

  constructor({ initialScale = 2 ** 15, dynamicGrowthSteps = 2000 }: LossScaleSettings = {}) {
    this.settings = { initialScale, dynamicGrowthSteps };
    this.scale = slotVariable(initialScale, { name: 'dynamic_scale', trainable: false });
    this.numSteps = slotVariable(0, { name: 'step_counter', dtype: 'int32', trainable: false });
  }

  /** Calls `apply` with the true gradients, if those of the scaled loss are all finite. */
  applyIfFinite(scaled: DenseOrSparse[], apply: (gradients: DenseOrSparse[]) => void): void {
    const scale = this.scale.read();
    const areFinite = reduceAll(stack(scaled.map((each) => reduceAll(isFinite(valuesOf(each))))));
    const unscale = (values: Tensor) => cast(div(cast(values, 'float32'), scale), values.dtype);
    const gradients = scaled.map((each) => mapValues(each, unscale));
    cond(
      areFinite,
      () => (apply(gradients), true),
      () => false,
    );
    const numSteps = add(this.numSteps, 1);
    const grows = equal(numSteps, this.settings.dynamicGrowthSteps);
    this.scale.assign(where(areFinite, where(grows, mul(scale, 2), scale), mul(scale, 0.5)));
    this.numSteps.assign(where(logicalAnd(areFinite, logicalNot(grows)), numSteps, 0));
  }

  dispose(): void {
    this.scale.dispose();
    this.numSteps.dispose();
  }
}
