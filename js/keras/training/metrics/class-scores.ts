// F-scores: a mean of precision and recall for each class.

import { requireSettings, requireChoice } from '../../../base/settings.js';
import { stack } from '../../../ops/join-split.js';
import { mul } from '../../../ops/math-arithmetic.js';
import { abs } from '../../../ops/math-functions.js';
import { greater, greaterEqual, logicalAnd } from '../../../ops/math-logic.js';
import { reduceMax, reduceSum } from '../../../ops/reductions.js';
import type { Tensor } from '../../../values/tensor.js';
import { EPSILON } from '../../parts/makers.js';
import { asFloats, asMatrices } from '../alignment.js';
import { everyWeight, metricMaker, rowsOf, sumOf, type Measure } from './metric.js';

/** The settings of `f1Score`. */
export interface FScoreSettings {
  /** By default there is none, and each class has a score. */
  average: 'micro' | 'macro' | 'weighted' | null;
  /** A prediction above it is positive. By default, each example's best class is. */
  threshold: number | null;
}

const isBest = (p: Tensor) =>
  logicalAnd(greaterEqual(p, reduceMax(p, { axis: -1, keepDims: true })), greater(abs(p), 1e-9));

function fScore({ average, threshold, beta = 1 }: FScoreSettings & { beta?: number }): Measure {
  requireChoice('average', average, ['micro', 'macro', 'weighted', null]);
  requireSettings('a positive number', { beta });
  requireSettings('in [0, 1]', { threshold: threshold ?? 0 });
  const score = (found: number, predicted: number, actual: number) => {
    const [precision, recall] = [found / (predicted + EPSILON), found / (actual + EPSILON)];
    return ((1 + beta ** 2) * precision * recall) / (beta ** 2 * precision + recall + EPSILON);
  };
  return {
    goal: 'max',
    sums(outcome) {
      const [y, p] = asMatrices(outcome);
      const chosen = asFloats(threshold === null ? isBest(p) : greater(p, threshold));
      const weights = everyWeight(y, outcome.weights);
      return reduceSum(mul(stack([mul(chosen, y), chosen, y]), weights), { axis: 1 });
    },
    result(totals) {
      const [found, predicted, actual] = rowsOf(totals, 3);
      if (average === 'micro') return score(sumOf(found), sumOf(predicted), sumOf(actual));
      const scores = found.map((each, i) => score(each, predicted[i], actual[i]));
      if (average === 'macro') return sumOf(scores) / scores.length;
      if (average === null) return scores;
      return sumOf(scores.map((each, i) => each * actual[i])) / (sumOf(actual) + EPSILON);
    },
  };
}

/** The harmonic mean of precision and recall, for one-hot or multi-hot targets. */
export const f1Score = metricMaker<FScoreSettings>(
  'F1Score',
  { average: null, threshold: null, name: 'f1_score' },
  fScore,
);

/** Like `f1Score`, with recall counting `beta` times as much as precision. */
export const fBetaScore = metricMaker<FScoreSettings & { beta: number }>(
  'FBetaScore',
  { average: null, beta: 1, threshold: null, name: 'fbeta_score' },
  fScore,
);

export { f1Score as F1Score, fBetaScore as FBetaScore };
