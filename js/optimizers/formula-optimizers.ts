// The optimizers that have no op of their own, with the formulas and defaults of Keras 3.

import type { DType } from '../base/dtype.js';
import { requireSettings } from '../base/settings.js';
import { add, div, mul, pow, sub } from '../ops/math-arithmetic.js';
import { cast } from '../ops/math-functions.js';
import type { Tensor } from '../values/tensor.js';
import { variable, type Variable } from '../variables/variable.js';
import type { Step } from './optimizer-step.js';
import { Optimizer, type OptimizerOptions } from './optimizer.js';
import * as formulas from './update-formulas.js';

const defaultsOf = (name: string) => ({ name, learningRate: 0.001 });

/** An optimizer whose formula takes the learning rate and then its settings. */
abstract class BySettings extends Optimizer {
  /** @internal */
  protected settings: number[] = [];

  /** @internal */
  protected scalars(step: Step, dtype: DType): Tensor[] {
    return [step.learningRate(dtype), ...this.settings.map((each) => step.constant(each, dtype))];
  }
}

/** The options of `Adadelta`. The learning rate is 0.001 by default. */
export interface AdadeltaOptions extends OptimizerOptions {
  /** How much of the running averages each step keeps. By default, 0.95. */
  rho?: number;
  /** By default, 1e-7. */
  epsilon?: number;
}

/** Scales each element's step by the ratio of its recent steps to its recent gradients. */
export class Adadelta extends BySettings {
  constructor(options: AdadeltaOptions = {}) {
    Optimizer.checkOptions('Adadelta', options, 'rho', 'epsilon');
    const { rho = 0.95, epsilon = 1e-7 } = options;
    requireSettings('in [0, 1]', { rho });
    requireSettings('at least 0', { epsilon });
    const slots = { accumulated_grad: 0, accumulated_delta_var: 0 };
    super(options, defaultsOf('adadelta'), { formula: formulas.adadelta }, slots);
    this.settings = [rho, epsilon];
  }
}

/** The options of `Lion`. The learning rate is 0.001 by default. */
export interface LionOptions extends OptimizerOptions {
  /** The average gradient's share in the direction of a step. By default, 0.9. */
  beta1?: number;
  /** How much of the average gradient each step keeps. By default, 0.99. */
  beta2?: number;
}

/** Moves every element by the learning rate, against the sign of its average gradient. */
export class Lion extends BySettings {
  constructor(options: LionOptions = {}) {
    const { beta1 = 0.9, beta2 = 0.99 } = Optimizer.checkOptions('Lion', options, 'beta1', 'beta2');
    requireSettings('in [0, 1]', { beta1, beta2 });
    super(options, defaultsOf('lion'), { formula: formulas.lion }, { momentum: 0 });
    this.settings = [beta1, beta2];
  }
}

/** The options of `Ftrl`. The learning rate is 0.001 by default, and the penalties are 0. */
export interface FtrlOptions extends OptimizerOptions {
  /** At most 0. By default, -0.5. */
  learningRatePower?: number;
  /** By default, 0.1. */
  initialAccumulatorValue?: number;
  l1RegularizationStrength?: number;
  l2RegularizationStrength?: number;
  l2ShrinkageRegularizationStrength?: number;
  beta?: number;
}

/** Follows the regularized leader, which suits large linear models that should be sparse. */
export class Ftrl extends BySettings {
  constructor(options: FtrlOptions = {}) {
    const keys = [
      'l1RegularizationStrength',
      'l2RegularizationStrength',
      'l2ShrinkageRegularizationStrength',
      'beta',
    ] as const;
    Optimizer.checkOptions(
      'Ftrl',
      options,
      'learningRatePower',
      'initialAccumulatorValue',
      ...keys,
    );
    const { learningRatePower = -0.5, initialAccumulatorValue = 0.1 } = options;
    const penalties = Object.fromEntries(keys.map((key) => [key, options[key] ?? 0]));
    requireSettings('at least 0', { initialAccumulatorValue, ...penalties });
    requireSettings('at most 0', { learningRatePower });
    const slots = { accumulator: initialAccumulatorValue, linear: 0 };
    super(options, defaultsOf('ftrl'), { formula: formulas.ftrl }, slots);
    this.settings = [learningRatePower, ...Object.values(penalties)];
  }
}

/** The options of `Adamax`, `Nadam` and `Lamb`. The learning rate is 0.001 by default. */
export interface MomentOptions extends OptimizerOptions {
  /** How much of the average gradient each step keeps. By default, 0.9. */
  beta1?: number;
  /** How much of the gradient's average size each step keeps. By default, 0.999. */
  beta2?: number;
  /** By default, 1e-7. */
  epsilon?: number;
}

/** An optimizer that keeps an average gradient and a measure of its size, as Adam does. */
abstract class ByMoments extends Optimizer {
  /** @internal */
  protected readonly settings: [beta1: number, beta2: number, epsilon: number];

  /** @internal */
  protected constructor(options: MomentOptions, name: 'adamax' | 'nadam' | 'lamb', slot: string) {
    Optimizer.checkOptions(new.target.name, options, 'beta1', 'beta2', 'epsilon');
    const { beta1 = 0.9, beta2 = 0.999, epsilon = 1e-7 } = options;
    requireSettings('in [0, 1)', { beta1, beta2 });
    requireSettings('at least 0', { epsilon });
    const formula = { adamax: formulas.adamax, nadam: formulas.nadam, lamb: formulas.lamb }[name];
    super(options, defaultsOf(name), { formula }, { momentum: 0, [slot]: 0 });
    this.settings = [beta1, beta2, epsilon];
  }

  /** @internal */
  protected scalars(step: Step, dtype: DType): Tensor[] {
    return step.momentScalars(this.settings, dtype);
  }
}

/** Like `Adam`, dividing by the greatest recent gradient. */
export class Adamax extends ByMoments {
  constructor(options: MomentOptions = {}) {
    super(options, 'adamax', 'norm');
  }
}

/** Like `Adam`, with each variable's step scaled to that variable's norm. */
export class Lamb extends ByMoments {
  constructor(options: MomentOptions = {}) {
    super(options, 'lamb', 'velocity');
  }
}

/** `Adam` with Nesterov's momentum. */
export class Nadam extends ByMoments {
  /**
   * Of the momenta of all steps so far.
   * @internal
   */
  readonly product: Variable;

  constructor(options: MomentOptions = {}) {
    super(options, 'nadam', 'velocity');
    this.product = variable(1, { name: `${this.name}/momentum_product`, trainable: false });
  }

  override get variables(): Variable[] {
    return [...super.variables, this.product];
  }

  /** @internal */
  protected override scalars(step: Step, dtype: DType): Tensor[] {
    const share = (name: string, ahead: number, part: (momentum: Tensor) => Tensor) =>
      step.shared(name, dtype, () => {
        const momentum = this.#momentum(step, ahead);
        const product = ahead ? mul(this.#product(step), momentum) : this.#product(step);
        return cast(div(part(momentum), sub(1, product)), dtype);
      });
    return [
      ...super.scalars(step, dtype),
      share('share of the mean', 1, (momentum) => momentum),
      share('share of the gradient', 0, (momentum) => sub(1, momentum)),
    ];
  }

  /** @internal */
  protected override finishStep(step: Step): void {
    step.write('AssignVariableOp', [this.product, this.#product(step)]);
  }

  #momentum(step: Step, ahead: number): Tensor {
    const decay = pow(0.96, add(step.count('float32'), ahead));
    return mul(sub(1, mul(decay, 0.5)), this.settings[0]);
  }

  #product(step: Step): Tensor {
    return step.shared('product', 'float32', () => mul(this.product, this.#momentum(step, 0)));
  }
}
