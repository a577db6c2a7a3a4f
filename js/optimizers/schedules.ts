// `tl.optimizers.schedules`: learning rates that change with the step, as those of Keras 3 do.

import { runOp, type Operand } from '../values/dispatch.js';
import { invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { checkOptions } from '../base/options.js';
import { gather } from '../ops/gather.js';
import { add, div, maximum, minimum, mul, pow, sub } from '../ops/math-arithmetic.js';
import { cast, ceil, floor, log } from '../ops/math-functions.js';
import { greater, less, where } from '../ops/math-logic.js';
import { reduceSum } from '../ops/reductions.js';
import type { Tensor } from '../values/tensor.js';
import { requireSettings } from '../base/settings.js';

/**
 * The learning rate, given the number of steps taken so far as a `float32` scalar. It is computed
 * with ops, so that it advances under `trace` too.
 */
export type Schedule = (step: Tensor) => Operand;

/** A `Schedule` that also takes a plain number. */
export type BuiltInSchedule = (step: Operand) => Tensor;

/** The options of `exponentialDecay` and `inverseTimeDecay`. */
export interface StaircaseOptions {
  /** Whether the rate changes only once every `decaySteps`. */
  staircase?: boolean;
}

/** The options of `polynomialDecay`. */
export interface PolynomialDecayOptions {
  /** By default, 0.0001. */
  endLearningRate?: number;
  /** By default 1, which gives a straight line. */
  power?: number;
  /** Whether, after `decaySteps`, it decays again towards each next multiple. */
  cycle?: boolean;
}

/** The options of `cosineDecay`. */
export interface CosineDecayOptions {
  /** The last rate, as a fraction of the highest. By default, 0. */
  alpha?: number;
  /** If given, the rate first rises to this in a straight line, over `warmupSteps`. */
  warmupTarget?: number;
  warmupSteps?: number;
}

/** The options of `cosineDecayRestarts`. */
export interface CosineDecayRestartsOptions {
  /** How many times longer each period is than the one before. By default, 2. */
  tMul?: number;
  /** How many times higher each period starts than the one before. By default, 1. */
  mMul?: number;
  /** The lowest rate, as a fraction of the first. By default, 0. */
  alpha?: number;
}

/**
 * The class and settings by which a Keras file knows a schedule.
 * @internal
 */
export type ScheduleRecipe = [className: string, settings: object];

function schedule(recipe: ScheduleRecipe, rateAt: (step: Tensor) => Tensor): BuiltInSchedule {
  return Object.assign((step: Operand) => tidy(() => rateAt(cast(step, 'float32'))), { recipe });
}

const halfWave = (done: Tensor) => mul(add(runOp('Cos', [mul(done, Math.PI)]), 1), 0.5);

function checkDecay(initialRate: number, decaySteps: number, others: Record<string, number>): void {
  requireSettings('a finite number', { initialRate, ...others });
  requireSettings('a positive number', { decaySteps });
}

function periods(step: Tensor, decaySteps: number, staircase: boolean | undefined): Tensor {
  return staircase ? floor(div(step, decaySteps)) : div(step, decaySteps);
}

/** `initialRate * decayRate ** (step / decaySteps)`. */
export function exponentialDecay(
  initialRate: number,
  decaySteps: number,
  decayRate: number,
  options: StaircaseOptions = {},
): BuiltInSchedule {
  const { staircase } = checkOptions('exponentialDecay', options, 'staircase');
  checkDecay(initialRate, decaySteps, { decayRate });
  const settings = { initialLearningRate: initialRate, decaySteps, decayRate, staircase };
  return schedule(['ExponentialDecay', settings], (step) =>
    mul(pow(decayRate, periods(step, decaySteps, staircase)), initialRate),
  );
}

/** `initialRate / (1 + decayRate * step / decaySteps)`. */
export function inverseTimeDecay(
  initialRate: number,
  decaySteps: number,
  decayRate: number,
  options: StaircaseOptions = {},
): BuiltInSchedule {
  const { staircase } = checkOptions('inverseTimeDecay', options, 'staircase');
  checkDecay(initialRate, decaySteps, { decayRate });
  const settings = { initialLearningRate: initialRate, decaySteps, decayRate, staircase };
  return schedule(['InverseTimeDecay', settings], (step) =>
    div(initialRate, add(mul(periods(step, decaySteps, staircase), decayRate), 1)),
  );
}

/** Goes from `initialRate` to `endLearningRate` over `decaySteps`, and stays there. */
export function polynomialDecay(
  initialRate: number,
  decaySteps: number,
  options: PolynomialDecayOptions = {},
): BuiltInSchedule {
  checkOptions('polynomialDecay', options, 'endLearningRate', 'power', 'cycle');
  const { endLearningRate = 0.0001, power = 1, cycle } = options;
  checkDecay(initialRate, decaySteps, { endLearningRate, power });
  const settings = { initialLearningRate: initialRate, decaySteps, ...options };
  return schedule(['PolynomialDecay', settings], (step) => {
    const elapsed = div(step, decaySteps);
    const done = cycle ? div(elapsed, maximum(ceil(elapsed), 1)) : minimum(elapsed, 1);
    return add(mul(pow(sub(1, done), power), initialRate - endLearningRate), endLearningRate);
  });
}

/** Falls along half a cosine wave over `decaySteps`, after a warm-up if one is asked for. */
export function cosineDecay(
  initialRate: number,
  decaySteps: number,
  options: CosineDecayOptions = {},
): BuiltInSchedule {
  checkOptions('cosineDecay', options, 'alpha', 'warmupTarget', 'warmupSteps');
  const { alpha = 0, warmupTarget = initialRate } = options;
  const warmupSteps = options.warmupTarget === undefined ? 0 : (options.warmupSteps ?? 0);
  checkDecay(initialRate, decaySteps, { alpha, warmupTarget });
  requireSettings('at least 0', { warmupSteps });
  const settings = { initialLearningRate: initialRate, decaySteps, ...options };
  return schedule(['CosineDecay', settings], (step) => {
    const done = minimum(div(sub(step, warmupSteps), decaySteps), 1);
    const falling = mul(add(mul(halfWave(done), 1 - alpha), alpha), warmupTarget);
    if (warmupSteps === 0) return falling;
    const rising = add(mul(div(step, warmupSteps), warmupTarget - initialRate), initialRate);
    return where(less(step, warmupSteps), rising, falling);
  });
}

/** Falls along half a cosine wave, and then starts again from the top. */
export function cosineDecayRestarts(
  initialRate: number,
  firstDecaySteps: number,
  options: CosineDecayRestartsOptions = {},
): BuiltInSchedule {
  checkOptions('cosineDecayRestarts', options, 'tMul', 'mMul', 'alpha');
  const { tMul = 2, mMul = 1, alpha = 0 } = options;
  checkDecay(initialRate, firstDecaySteps, { mMul, alpha });
  requireSettings('a positive number', { tMul });
  const settings = { initialLearningRate: initialRate, firstDecaySteps, ...options };
  return schedule(['CosineDecayRestarts', settings], (step) => {
    const elapsed = div(step, firstDecaySteps);
    const period = floor(
      tMul === 1 ? elapsed : div(log(add(mul(elapsed, tMul - 1), 1)), Math.log(tMul)),
    );
    const length = pow(tMul, period);
    const start = tMul === 1 ? period : div(sub(length, 1), tMul - 1);
    const wave = mul(halfWave(div(sub(elapsed, start), length)), pow(mMul, period));
    return mul(add(mul(wave, 1 - alpha), alpha), initialRate);
  });
}

/** `values[0]` up to and including step `boundaries[0]`, then `values[1]`, and so on. */
export function piecewiseConstantDecay(
  boundaries: readonly number[],
  values: readonly number[],
): BuiltInSchedule {
  if (
    !Array.isArray(boundaries) ||
    !Array.isArray(values) ||
    values.length !== boundaries.length + 1
  ) {
    throw invalidArgument('piecewiseConstantDecay needs one more value than it has boundaries');
  }
  if (boundaries.some((boundary, i) => i > 0 && !(boundary >= boundaries[i - 1]))) {
    throw invalidArgument(`boundaries must be in order, but are [${boundaries.join(', ')}]`);
  }
  const [limits, rates] = [Float32Array.from(boundaries), Float32Array.from(values)];
  const settings = { boundaries: [...boundaries], values: [...values] };
  return schedule(['PiecewiseConstantDecay', settings], (step) =>
    gather(rates, reduceSum(cast(greater(step, limits), 'int32'))),
  );
}
