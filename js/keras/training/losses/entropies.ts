// The formulas of the cross-entropies.

import { requireSettings } from '../../../base/settings.js';
import { logSoftmax, softmax } from '../../../ops/activations.js';
import {
  sigmoidCrossEntropyWithLogits,
  softmaxCrossEntropyWithLogits,
  sparseSoftmaxCrossEntropyWithLogits,
} from '../../../ops/cross-entropy.js';
import { oneHot } from '../../../ops/fill.js';
import { transpose } from '../../../ops/layout.js';
import { add, clipByValue, div, mul, pow, sub } from '../../../ops/math-arithmetic.js';
import { log, negative, sigmoid } from '../../../ops/math-functions.js';
import { notEqual, where } from '../../../ops/math-logic.js';
import { reduceMean, reduceSum } from '../../../ops/reductions.js';
import { shape } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import { withMask } from '../../engine/masks.js';
import { EPSILON } from '../../parts/makers.js';
import { asFloats, classesFor } from '../alignment.js';
import { onSameShapes } from './distances.js';
import type { LossFunction } from './loss.js';

/** The settings of a cross-entropy. */
export interface EntropySettings {
  /** Whether the predictions are logits, and not probabilities. */
  fromLogits: boolean;
  /** How far the targets are moved towards equal probabilities. */
  labelSmoothing: number;
  axis: number;
}

/** The settings of a focal cross-entropy, which weighs easy examples less. */
export interface FocalSettings extends EntropySettings {
  alpha: number;
  gamma: number;
}

/** The settings of a cross-entropy whose targets are classes' numbers. */
export interface SparseSettings {
  /** Whether the predictions are logits, and not probabilities. */
  fromLogits: boolean;
  /** Targets with this number do not count. */
  ignoreClass: number | null;
  axis: number;
}

export const ENTROPY: EntropySettings = { fromLogits: false, labelSmoothing: 0, axis: -1 };
export const SPARSE: SparseSettings = { fromLogits: false, ignoreClass: null, axis: -1 };

/** As in Keras, those behind a softmax or a sigmoid are used, since a probability may round to 0. */
function logitsOf(p: Tensor, fromLogits: boolean): Tensor | undefined {
  if (p.isSymbolic && ['Softmax', 'Sigmoid'].includes(p.op.type)) return p.op.inputs[0];
  return fromLogits ? p : undefined;
}

const clipped = (p: Tensor) => clipByValue(p, EPSILON, 1 - EPSILON);

const normalized = (p: Tensor, axis: number) =>
  clipped(div(p, reduceSum(p, { axis, keepDims: true })));

const isLast = (x: Tensor, axis: number) => axis === -1 || axis === x.rank! - 1;

/** `formula`, on targets that have been moved towards 1 over `count` of them. */
function smoothed(
  labelSmoothing: number,
  count: (y: Tensor) => Tensor | number,
  formula: LossFunction,
) {
  requireSettings('in [0, 1]', { labelSmoothing });
  const smooth = (y: Tensor) => add(mul(y, 1 - labelSmoothing), div(labelSmoothing, count(y)));
  return onSameShapes((y, p) => formula(labelSmoothing ? smooth(y) : y, p));
}

const lastSize = (y: Tensor) => asFloats(shape(y).slice('-1'));

function binaryTerms(y: Tensor, p: Tensor, logits: Tensor | undefined): Tensor {
  if (logits) return sigmoidCrossEntropyWithLogits(y, logits);
  return negative(add(mul(y, log(clipped(p))), mul(sub(1, y), log(sub(1, clipped(p))))));
}

export function binary({
  fromLogits,
  labelSmoothing,
  axis = -1,
}: Omit<EntropySettings, 'axis'> & { axis?: number }) {
  const formula: LossFunction = (y, p) =>
    reduceMean(binaryTerms(y, p, logitsOf(p, fromLogits)), { axis });
  return smoothed(labelSmoothing, () => 2, formula);
}

export function binaryFocal(settings: FocalSettings & { applyClassBalancing: boolean }) {
  const { applyClassBalancing, alpha, gamma, fromLogits, labelSmoothing, axis } = settings;
  requireSettings('a finite number', { alpha, gamma });
  const formula: LossFunction = (y, given) => {
    const p = fromLogits ? sigmoid(given) : given;
    const byTarget = (ofOne: Tensor | number) => add(mul(y, ofOne), mul(sub(1, y), sub(1, ofOne)));
    const terms = binaryTerms(y, p, fromLogits ? given : logitsOf(p, false));
    const focal = mul(pow(sub(1, byTarget(p)), gamma), terms);
    const balance = () => add(mul(y, 2 * alpha - 1), 1 - alpha);
    return reduceMean(applyClassBalancing ? mul(focal, balance()) : focal, { axis });
  };
  return smoothed(labelSmoothing, () => 2, formula);
}

export function categorical({ fromLogits, labelSmoothing, axis }: EntropySettings) {
  return smoothed(labelSmoothing, lastSize, (y, p) => {
    const logits = logitsOf(p, fromLogits);
    if (logits && isLast(p, axis)) return softmaxCrossEntropyWithLogits(y, logits);
    const logs = logits ? logSoftmax(logits, { axis }) : log(normalized(p, axis));
    return negative(reduceSum(mul(y, logs), { axis }));
  });
}

export function categoricalFocal({
  alpha,
  gamma,
  fromLogits,
  labelSmoothing,
  axis,
}: Omit<FocalSettings, 'alpha'> & { alpha: number | number[] }) {
  requireSettings('a finite number', { gamma });
  return smoothed(labelSmoothing, lastSize, (y, given) => {
    const p = normalized(fromLogits ? softmax(given, { axis }) : given, axis);
    return negative(reduceSum(mul(mul(pow(sub(1, p), gamma), alpha), mul(y, log(p))), { axis }));
  });
}

export function sparse({ fromLogits, ignoreClass, axis }: SparseSettings): LossFunction {
  return (y, p) => {
    const classes = classesFor(y, p, axis);
    let logits = logitsOf(p, fromLogits) ?? log(clipped(p));
    if (!isLast(p, axis)) {
      const axes = [...p.shape!.keys()];
      logits = transpose(logits, { perm: [...axes.toSpliced(axis, 1), axes.at(axis)!] });
    }
    if (ignoreClass === null) return sparseSoftmaxCrossEntropyWithLogits(classes, logits);
    const counts = notEqual(classes, ignoreClass);
    const values = sparseSoftmaxCrossEntropyWithLogits(where(counts, classes, 0), logits);
    return withMask(where(counts, values, 0), counts);
  };
}

export function generalized({ q }: { q: number }): LossFunction {
  requireSettings('in [0, 1)', { q });
  requireSettings('a positive number', { q });
  return (y, p) => {
    const right = reduceSum(mul(p, oneHot(classesFor(y, p), shape(p).slice('-1'))), { axis: -1 });
    return div(sub(1, pow(right, q)), q);
  };
}
