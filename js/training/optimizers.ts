// `tl.optimizers`: the update rules, with the formulas and defaults of Keras 3.

import type { DType } from '../dtype.js';
import { IndexedSlices } from '../indexed-slices.js';
import { executingEagerly } from '../mode.js';
import { toTensor } from '../operand.js';
import { gather } from '../ops/gather.js';
import { add, div, maximum, mul, pow, sub } from '../ops/math-arithmetic.js';
import { cast, sqrt, square } from '../ops/math-functions.js';
import type { Tensor } from '../tensor.js';
import type { Step } from './optimizer-step.js';
import { Optimizer, type OptimizerOptions } from './optimizer.js';
import { requireSettings } from './settings.js';
import type { DenseOrSparse } from './slices.js';
import type { Variable } from './variable.js';

export { Optimizer, type GradientAndVariable, type OptimizerOptions } from './optimizer.js';
/** Learning rates that change with the step. */
export * as schedules from './schedules.js';

/** The options of `SGD`. The learning rate is 0.01 by default. */
export interface SGDOptions extends OptimizerOptions {
  /** By default, 0. */
  momentum?: number;
  /** Whether the momentum is Nesterov's. */
  nesterov?: boolean;
}

/**
 * Gradient descent, with momentum if asked.
 *
 * @example
 * const sgd = new tl.optimizers.SGD({ learningRate: 0.1, momentum: 0.9 });
 */
export class SGD extends Optimizer {
  readonly #momentum: number;
  readonly #nesterov: boolean;

  constructor(options: SGDOptions = {}) {
    const { momentum = 0, nesterov } = Optimizer.checkOptions(
      'SGD',
      options,
      'momentum',
      'nesterov',
    );
    requireSettings('in [0, 1]', { momentum });
    super(options, { name: 'SGD', learningRate: 0.01 }, momentum ? { momentum: 0 } : {});
    this.#momentum = momentum;
    this.#nesterov = Boolean(nesterov);
  }

  /** @internal */
  protected update(
    step: Step,
    gradient: DenseOrSparse,
    variable: Variable,
    slots: Variable[],
  ): void {
    const rate = step.learningRate(variable.dtype);
    if (this.#momentum) {
      const attrs = { use_nesterov: this.#nesterov };
      step.apply('KerasMomentum', [variable, ...slots, rate], gradient, [this.#momentum], attrs);
    } else if (!(gradient instanceof IndexedSlices)) {
      step.apply('GradientDescent', [variable, rate], gradient);
    } else if (executingEagerly()) {
      step.write('_ResourceSparseApplyGradientDescent', [
        variable,
        rate,
        gradient.values,
        gradient.indices,
      ]);
    } else {
      step.write('ResourceScatterSub', [variable, gradient.indices, mul(gradient.values, rate)]);
    }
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
    super(options, { name: 'adagrad', learningRate: 0.001 }, { accumulator });
  }

  /** @internal */
  protected update(
    step: Step,
    gradient: DenseOrSparse,
    variable: Variable,
    slots: Variable[],
  ): void {
    step.apply('Adagrad', [variable, ...slots, step.learningRate(variable.dtype)], gradient);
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
  readonly #rule: string;
  readonly #settings: number[];

  constructor(options: RMSPropOptions = {}) {
    Optimizer.checkOptions('RMSProp', options, 'rho', 'momentum', 'epsilon', 'centered');
    const { rho = 0.9, momentum = 0, epsilon = 1e-7, centered } = options;
    requireSettings('in [0, 1]', { rho, momentum });
    requireSettings('at least 0', { epsilon });
    const slots = { ...(centered ? { average_gradient: 0 } : {}), velocity: 0, momentum: 0 };
    super(options, { name: 'rmsprop', learningRate: 0.001 }, slots);
    this.#rule = centered ? 'CenteredRMSProp' : 'RMSProp';
    this.#settings = [rho, momentum, epsilon];
  }

  /** @internal */
  protected update(
    step: Step,
    gradient: DenseOrSparse,
    variable: Variable,
    slots: Variable[],
  ): void {
    const rate = step.learningRate(variable.dtype);
    step.apply(this.#rule, [variable, ...slots, rate, ...this.#settings], gradient);
  }
}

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

/**
 * Steps by a running average of the gradient, over the root of one of its square. A sparse gradient
 * changes only its own rows and their averages, unless `lazy` is `false`.
 */
export class Adam extends Optimizer {
  readonly #rule: string;
  readonly #settings: [beta1: number, beta2: number, epsilon: number];

  constructor(options: AdamOptions = {}) {
    Optimizer.checkOptions(new.target.name, options, 'beta1', 'beta2', 'epsilon', 'amsgrad');
    const { beta1 = 0.9, beta2 = 0.999, epsilon = 1e-7, amsgrad } = options;
    requireSettings('in [0, 1)', { beta1, beta2 });
    requireSettings('at least 0', { epsilon });
    const slots = { momentum: 0, velocity: 0, ...(amsgrad ? { velocity_hat: 0 } : {}) };
    super(options, (new.target as typeof Adam).defaults, slots);
    this.#rule = amsgrad ? 'AdamWithAmsgrad' : 'Adam';
    this.#settings = [beta1, beta2, epsilon];
  }

  /** @internal */
  protected static readonly defaults = { name: 'adam', learningRate: 0.001, weightDecay: 0 };

  /** @internal */
  protected update(
    step: Step,
    gradient: DenseOrSparse,
    variable: Variable,
    slots: Variable[],
  ): void {
    const scalars = this.#scalars(step, variable.dtype);
    const inputs = [variable, ...slots, ...scalars];
    if (!(gradient instanceof IndexedSlices)) {
      step.apply(this.#rule, inputs, gradient);
    } else if (executingEagerly()) {
      step.write(`_ResourceSparseApply${this.#rule}`, [
        ...inputs,
        gradient.values,
        gradient.indices,
      ]);
    } else {
      addSparseAdamNodes(step, gradient, variable, slots, scalars);
    }
  }

  /** The scalar inputs of ResourceApplyAdam. */
  #scalars(step: Step, dtype: DType): Tensor[] {
    // A half type cannot count far.
    const countType = dtype === 'float64' ? dtype : 'float32';
    const powers = this.#settings
      .slice(0, 2)
      .map((beta) =>
        step.shared(`power of ${beta}`, dtype, () => cast(pow(beta, step.count(countType)), dtype)),
      );
    const settings = this.#settings.map((value) =>
      step.shared(`${value}`, dtype, () => toTensor(value, dtype, 'A setting')),
    );
    return [...powers, step.learningRate(dtype), ...settings];
  }
}

/** TensorFlow has no sparse Adam op, and a graph holds only ops that TensorFlow can run. */
function addSparseAdamNodes(
  step: Step,
  { values, indices }: IndexedSlices,
  variable: Variable,
  slots: Variable[],
  [beta1Power, beta2Power, rate, beta1, beta2, epsilon]: Tensor[],
): void {
  const [m, v, greatest] = step.after(() => slots.map((slot) => gather(slot, indices)));
  const moveTowards = (average: Tensor, target: Tensor, beta: Tensor) =>
    add(average, mul(sub(target, average), sub(1, beta)));
  const rows = [moveTowards(m, values, beta1), moveTowards(v, square(values), beta2)];
  if (greatest) rows.push(maximum(greatest, rows[1]));
  const corrected = div(mul(rate, sqrt(sub(1, beta2Power))), sub(1, beta1Power));
  const change = div(mul(rows[0], corrected), add(sqrt(rows.at(-1)!), epsilon));
  step.write('ResourceScatterSub', [variable, indices, change]);
  slots.forEach((slot, i) => step.write('ResourceScatterUpdate', [slot, indices, rows[i]]));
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
