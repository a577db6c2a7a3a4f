// `tl.optimizers`: the update rules, with the formulas and defaults of Keras 3.

import type { DType } from '../base/dtype.js';
import type { Tensor } from '../values/tensor.js';
import type { Rule } from './apply-rule.js';
import type { Step } from './optimizer-step.js';
import { Optimizer, type OptimizerOptions } from './optimizer.js';
import { requireSettings } from '../base/settings.js';
import * as formulas from './update-formulas.js';

export { Optimizer, type GradientAndVariable, type OptimizerOptions } from './optimizer.js';
export * from './formula-optimizers.js';
/** Learning rates that change with the step. */
export * as schedules from './schedules.js';

/** The options of `SGD`. The learning rate is 0.01 by default. */
export interface SGDOptions extends OptimizerOptions {
  /** By default, 0. */
  momentum?: number;
  /** Whether the momentum is Nesterov's. */
  nesterov?: boolean;
}

const opsOf = (rule: string, sparsePrefix = '') => ({
  denseOp: `ResourceApply${rule}`,
  sparseOp: `${sparsePrefix}ResourceSparseApply${rule}`,
});

const GRADIENT_DESCENT: Rule = {
  ...opsOf('GradientDescent', '_'),
  ignoresZeros: true,
  formula: formulas.gradientDescent,
};

const momentumRule = (isNesterov: boolean): Rule => ({
  ...opsOf('KerasMomentum'),
  attrs: { use_nesterov: isNesterov },
  numLeadingScalars: 1,
  formula: formulas.momentum(isNesterov),
});

/**
 * Gradient descent, with momentum if asked.
 *
 * @example
 * const sgd = new tl.optimizers.SGD({ learningRate: 0.1, momentum: 0.9 });
 */
export class SGD extends Optimizer {
  readonly #momentum: number;

  constructor(options: SGDOptions = {}) {
    const { momentum = 0, nesterov } = Optimizer.checkOptions(
      'SGD',
      options,
      'momentum',
      'nesterov',
    );
    requireSettings('in [0, 1]', { momentum });
    const rule = momentum ? momentumRule(Boolean(nesterov)) : GRADIENT_DESCENT;
    super(options, { name: 'SGD', learningRate: 0.01 }, rule, momentum ? { momentum: 0 } : {});
    this.#momentum = momentum;
  }

  /** @internal */
  protected scalars(step: Step, dtype: DType): Tensor[] {
    const rate = step.learningRate(dtype);
    return this.#momentum ? [rate, step.constant(this.#momentum, dtype)] : [rate];
  }
}

/** The options of `Adagrad`. The learning rate is 0.001 by default. */
export interface AdagradOptions extends OptimizerOptions {
  /** By default, 0.1. */
  initialAccumulatorValue?: number;
  /** By default, 1e-7. */
  epsilon?: number;
}

/** Divides each element's step by the root of the sum of its squared gradients so far. */
export class Adagrad extends Optimizer {
  constructor(options: AdagradOptions = {}) {
    Optimizer.checkOptions('Adagrad', options, 'initialAccumulatorValue', 'epsilon');
    const { initialAccumulatorValue = 0.1, epsilon = 1e-7 } = options;
    requireSettings('at least 0', { initialAccumulatorValue, epsilon });
    // Keras adds epsilon under the root, where no op does, so the accumulator holds it throughout.
    const accumulator = initialAccumulatorValue + epsilon;
    const rule = { ...opsOf('Adagrad'), ignoresZeros: true, formula: formulas.adagrad };
    super(options, { name: 'adagrad', learningRate: 0.001 }, rule, { accumulator });
  }

  /** @internal */
  protected scalars(step: Step, dtype: DType): Tensor[] {
    return [step.learningRate(dtype)];
  }
}

/** The options of `RMSProp`. The learning rate is 0.001 by default. */
export interface RMSPropOptions extends OptimizerOptions {
  /** How much of the running averages each step keeps. By default, 0.9. */
  rho?: number;
  /** By default, 0. */
  momentum?: number;
  /** By default, 1e-7. */
  epsilon?: number;
  /** Whether to divide by the gradient's standard deviation instead. */
  centered?: boolean;
}

/** Divides each element's step by the root of a running average of its squared gradient. */
export class RMSProp extends Optimizer {
  readonly #settings: number[];

  constructor(options: RMSPropOptions = {}) {
    Optimizer.checkOptions('RMSProp', options, 'rho', 'momentum', 'epsilon', 'centered');
    const { rho = 0.9, momentum = 0, epsilon = 1e-7, centered } = options;
    requireSettings('in [0, 1]', { rho, momentum });
    requireSettings('at least 0', { epsilon });
    const slots = { ...(centered ? { average_gradient: 0 } : {}), velocity: 0, momentum: 0 };
    const rule = { ...opsOf(centered ? 'CenteredRMSProp' : 'RMSProp'), formula: formulas.rmsProp };
    super(options, { name: 'rmsprop', learningRate: 0.001 }, rule, slots);
    this.#settings = [rho, momentum, epsilon];
  }

  /** @internal */
  protected scalars(step: Step, dtype: DType): Tensor[] {
    return [step.learningRate(dtype), ...this.#settings.map((each) => step.constant(each, dtype))];
  }
}

export { RMSProp as RMSprop };

/** The options of `Adam` and `AdamW`. The learning rate is 0.001 by default. */
export interface AdamOptions extends OptimizerOptions {
  /** How much of the average gradient each step keeps. By default, 0.9. */
  beta1?: number;
  /** How much of the average squared gradient each step keeps. By default, 0.999. */
  beta2?: number;
  /** By default, 1e-7. */
  epsilon?: number;
  /** Whether to divide by the greatest average so far, as AMSGrad does. */
  amsgrad?: boolean;
}

/** Steps by a running average of the gradient, over the root of one of its square. */
export class Adam extends Optimizer {
  readonly #settings: [beta1: number, beta2: number, epsilon: number];

  constructor(options: AdamOptions = {}) {
    Optimizer.checkOptions(new.target.name, options, 'beta1', 'beta2', 'epsilon', 'amsgrad');
    const { beta1 = 0.9, beta2 = 0.999, epsilon = 1e-7, amsgrad } = options;
    requireSettings('in [0, 1)', { beta1, beta2 });
    requireSettings('at least 0', { epsilon });
    const slots = { momentum: 0, velocity: 0, ...(amsgrad ? { velocity_hat: 0 } : {}) };
    const rule = { ...opsOf(amsgrad ? 'AdamWithAmsgrad' : 'Adam', '_'), formula: formulas.adam };
    super(options, (new.target as typeof Adam).defaults, rule, slots);
    this.#settings = [beta1, beta2, epsilon];
  }

  /** @internal */
  protected static readonly defaults = { name: 'adam', learningRate: 0.001, weightDecay: 0 };

  /** @internal */
  protected scalars(step: Step, dtype: DType): Tensor[] {
    return step.momentScalars(this.#settings, dtype);
  }
}

/** `Adam` with a `weightDecay` of 0.004 by default. */
export class AdamW extends Adam {
  /** @internal */
  protected static override readonly defaults = {
    ...Adam.defaults,
    name: 'adamw',
    weightDecay: 0.004,
  };
}
