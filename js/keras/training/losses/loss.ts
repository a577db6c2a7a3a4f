// Loss: a formula that gives a value for each example, with its weighting and reduction.

import { describeValue, invalidArgument } from '../../../base/errors.js';
import { requireChoice } from '../../../base/settings.js';
import { divideNoNan, mul } from '../../../ops/math-arithmetic.js';
import { logicalAnd } from '../../../ops/math-logic.js';
import { reduceMean, reduceSum } from '../../../ops/reductions.js';
import { isPlainObject } from '../../../trace/nest.js';
import { tidy } from '../../../values/lifetime.js';
import type { Operand } from '../../../values/operand.js';
import { Tensor } from '../../../values/tensor.js';
import { instanceName, type Serialized } from '../../engine/config.js';
import { maskOf } from '../../engine/masks.js';
import { maker } from '../../parts/makers.js';
import { asFloats, outcomeOf, weightsFor, type Outcome } from '../alignment.js';

/** Gives a value for each example, computed with ops. */
export type LossFunction = (yTrue: Tensor, yPred: Tensor) => Tensor;

const REDUCTIONS = [
  'sum_over_batch_size',
  'mean',
  'mean_with_sample_weight',
  'sum',
  'none',
] as const;

/** The options that every loss takes. */
export interface LossOptions {
  /** By default `'sum_over_batch_size'`, which is the same as `'mean'`. */
  reduction?: (typeof REDUCTIONS)[number];
  name?: string;
}

/** What `compile` takes as a loss. Calling it gives the reduced loss. */
export interface Loss {
  (yTrue: Operand, yPred: Operand, sampleWeight?: Operand): Tensor;
  readonly name: string;
  /** @internal */
  readonly formula: LossFunction;
  /** @internal */
  reduce(outcome: Outcome): Tensor;
  /**
   * Present if the targets are classes' numbers.
   * @internal
   */
  classes?: { axis?: number; ignoreClass?: number | null };
  /** @internal */
  serialize?(): Serialized | string;
}

/** With options or nothing, it makes a loss. With tensors, it gives a value for each example. */
export interface LossMaker<Settings> {
  (options?: Partial<Settings> & LossOptions): Loss;
  new (options?: Partial<Settings> & LossOptions): Loss;
  (yTrue: Operand, yPred: Operand, options?: Partial<Settings>): Tensor;
  /** @internal */
  readonly className: string;
}

/** The result of a formula, which may be anyone's. */
export function valuesOf(formula: LossFunction, { yTrue, yPred }: Outcome): Tensor {
  const values: unknown = formula(yTrue, yPred);
  if (values instanceof Tensor) return values;
  throw invalidArgument(`A loss or metric must return a tensor, but gave ${describeValue(values)}`);
}

function reduceWeighted(given: Tensor, outcome: Outcome, reduction: LossOptions['reduction']) {
  const values = asFloats(given);
  const own = maskOf(given);
  const mask = own && outcome.mask ? logicalAnd(own, outcome.mask) : (own ?? outcome.mask);
  const isMean = reduction === 'mean' || reduction === 'sum_over_batch_size';
  let kept = mask && asFloats(mask);
  // The mean is over the steps that are not masked.
  if (kept && isMean) kept = divideNoNan(kept, reduceMean(kept));
  const weights = weightsFor(values, outcome.weights, kept);
  const weighted = weights ? mul(values, weights) : values;
  if (reduction === 'none') return weighted;
  if (reduction === 'sum') return reduceSum(weighted);
  return isMean || !weights
    ? reduceMean(weighted)
    : divideNoNan(reduceSum(weighted), reduceSum(weights));
}

export function lossOf(formula: LossFunction, options: LossOptions = {}): Loss {
  const { name = formula.name, reduction = 'sum_over_batch_size' } = options;
  requireChoice('reduction', reduction, REDUCTIONS);
  const reduce = (outcome: Outcome) =>
    reduceWeighted(valuesOf(formula, outcome), outcome, reduction);
  const loss = (yTrue: Operand, yPred: Operand, weights?: Operand) =>
    tidy(() => reduce(outcomeOf(yTrue, yPred, weights)));
  return Object.assign(Object.defineProperty(loss, 'name', { value: name }), { formula, reduce });
}

/** Whether a maker is being called on targets and predictions. */
export const isOnTensors = (args: unknown[]) =>
  args.length >= 2 &&
  !isPlainObject(args[1]) &&
  typeof args[0] === 'object' &&
  args[1] !== undefined;

/** `prepare` checks the settings, and gives the formula. */
export function lossMaker<Settings extends object>(
  className: string,
  defaults: Settings,
  prepare: (settings: Settings) => LossFunction,
  { takesClasses = false, name = instanceName(className) } = {},
): LossMaker<Settings> {
  type All = Settings & LossOptions;
  const all = { ...defaults, reduction: 'sum_over_batch_size', name } as All;
  const make = maker<All, Loss>(['losses', className], all, (settings) =>
    Object.assign(lossOf(prepare(settings), settings), takesClasses && { classes: settings }),
  ) as (...args: unknown[]) => Loss;
  function create(...args: unknown[]) {
    if (!isOnTensors(args)) return make(...args);
    const { formula } = make(args[2] ?? {});
    return tidy(() => valuesOf(formula, outcomeOf(args[0] as Operand, args[1] as Operand)));
  }
  return Object.assign(create, { className }) as never;
}
