// Compiled: what `compile` gives a model.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { checkOptions } from '../../base/options.js';
import * as optimizers from '../../optimizers/optimizers.js';
import { Optimizer, type OptimizerOptions } from '../../optimizers/optimizer.js';
import type { Network } from '../engine/network.js';
import { LossScale, type LossScaleSettings } from './loss-scale.js';
import { getLoss, getMetric, type ObjectiveOptions } from './objectives.js';
import { isByName } from './ports.js';
import { Stepper } from './stepper.js';

/** The options of `compile`. */
export interface CompileOptions extends ObjectiveOptions {
  /** One of `tl.optimizers`, or a name such as `'adam'` for its defaults. By default, `'rmsprop'`. */
  optimizer?: string | Optimizer;
  /** Whether the loss is scaled if a layer is `'mixed_float16'`, as it is by default. */
  autoScaleLoss?: boolean;
}

type OptimizerClass = new (options?: OptimizerOptions) => Optimizer;

/** By Keras's names. A class comes before the one that it extends. */
export function optimizerClasses(): [string, OptimizerClass][] {
  const { AdamW, Adam, SGD, RMSprop, Adagrad, Adadelta, Adamax, Nadam, Lamb, Lion, Ftrl } =
    optimizers;
  return Object.entries({
    AdamW,
    Adam,
    SGD,
    RMSprop,
    Adagrad,
    Adadelta,
    Adamax,
    Nadam,
    Lamb,
    Lion,
    Ftrl,
  });
}

export function makeOptimizer(name: unknown, options?: OptimizerOptions): Optimizer {
  const classes = optimizerClasses();
  const found = classes.find(
    ([each]) => typeof name === 'string' && each.toLowerCase() === name.toLowerCase(),
  );
  if (found) return new found[1](options);
  const known = classes.map(([each]) => each).join(', ');
  throw invalidArgument(`Unknown optimizer ${describeValue(name)}; there are ${known}`);
}

/** Checks the names now, although the outputs are not known yet. */
function checkNames({ loss, metrics, weightedMetrics }: ObjectiveOptions): void {
  const namesIn = (given: unknown) =>
    (isByName(given) ? Object.values(given) : [given])
      .flat(2)
      .filter((each) => typeof each === 'string');
  for (const name of namesIn(loss)) getLoss(name);
  for (const name of [metrics, weightedMetrics].flatMap(namesIn)) getMetric(name);
}

export class Compiled {
  readonly optimizer: Optimizer;
  /** Whether the optimizer goes with it. */
  ownsOptimizer: boolean;
  /** Those of a file, which then has a scale whatever the layers' policies. */
  readonly scaling: LossScaleSettings | undefined;
  readonly #options: CompileOptions;
  #lossScale: LossScale | undefined;
  #stepper: Stepper | undefined;

  constructor(
    private readonly network: Network,
    options: CompileOptions,
    scaling?: LossScaleSettings,
  ) {
    checkOptions(
      'compile()',
      options,
      'optimizer',
      'loss',
      'lossWeights',
      'metrics',
      'weightedMetrics',
      'autoScaleLoss',
    );
    const { optimizer = 'rmsprop' } = options;
    this.#options = { ...options };
    this.scaling = scaling;
    this.ownsOptimizer = !(optimizer instanceof Optimizer);
    this.optimizer = optimizer instanceof Optimizer ? optimizer : makeOptimizer(optimizer);
    try {
      if (network.knownWiring) void this.stepper;
      else checkNames(options);
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** It is made again after a sequential model has grown. */
  get stepper(): Stepper {
    const { network, optimizer } = this;
    if (this.#stepper?.wiring === network.wiring) return this.#stepper;
    const isMixed = network.family.some(({ policy }) => policy.name === 'mixed_float16');
    if (this.scaling ?? (isMixed && (this.#options.autoScaleLoss ?? true))) {
      this.#lossScale ??= new LossScale(this.scaling);
    }
    const stepper = new Stepper({ network, optimizer, lossScale: this.#lossScale }, this.#options);
    this.#stepper?.dispose();
    return (this.#stepper = stepper);
  }

  dispose(): void {
    this.#stepper?.dispose();
    this.#lossScale?.dispose();
    if (this.ownsOptimizer) this.optimizer.dispose();
  }
}
