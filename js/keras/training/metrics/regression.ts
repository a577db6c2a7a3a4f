// The metrics of a regression that are not a mean over the examples.

import { requireChoice } from '../../../base/settings.js';
import { stack } from '../../../ops/join-split.js';
import { mul, squaredDifference } from '../../../ops/math-arithmetic.js';
import { cast, square } from '../../../ops/math-functions.js';
import { onesLike } from '../../../ops/fill.js';
import { reduceSum } from '../../../ops/reductions.js';
import { requireCounts } from '../../parts/makers.js';
import { asMatrices } from '../alignment.js';
import { onSameShapes } from '../losses/distances.js';
import { everyWeight, meanOf, metricMaker, ratio, rowsOf, sumOf } from './metric.js';

/** The root of the mean squared error. */
export const rootMeanSquaredError = metricMaker('RootMeanSquaredError', {}, () => {
  const { sums } = meanOf(
    onSameShapes((y, p) => squaredDifference(p, y)),
    'min',
  );
  return { goal: 'min', sums, result: ([total, count]) => Math.sqrt(ratio(total, count)) };
});

/** The settings of `r2Score`. */
export interface R2Settings {
  /** How the scores of an output's columns are averaged. `null` gives them all. */
  classAggregation: 'uniform_average' | 'variance_weighted_average' | null;
  /** Above 0, the score is adjusted for this many regressors. */
  numRegressors: number;
}

/** The share of the targets' variance that the predictions explain. */
export const r2Score = metricMaker<R2Settings>(
  'R2Score',
  { classAggregation: 'uniform_average', numRegressors: 0, name: 'r2_score' },
  ({ classAggregation, numRegressors }) => {
    const choices = ['uniform_average', 'variance_weighted_average', null];
    requireChoice('classAggregation', classAggregation, choices);
    requireCounts(0, { numRegressors });
    return {
      goal: 'max',
      sums(outcome) {
        const matrices = asMatrices(outcome);
        // The variance is a difference of two sums, which float32 would lose.
        const [y, p, weights] = [...matrices, everyWeight(matrices[0], outcome.weights)].map((x) =>
          cast(x, 'float64'),
        );
        const terms = [y, square(y), squaredDifference(y, p)].map((x) => mul(x, weights));
        return reduceSum(stack([...terms, weights, onesLike(y)]), { axis: 1 });
      },
      result(totals) {
        const [sums, squares, errors, weights, counts] = rowsOf(totals, 5);
        const spreads = sums.map((sum, i) => squares[i] - sum ** 2 / weights[i]);
        const scores = spreads.map((spread, i) =>
          spread <= 0 && errors[i] > 0 ? 0 : 1 - errors[i] / spread,
        );
        const freedom = sumOf(counts) - 1;
        const adjust = (score: number) =>
          numRegressors >= freedom
            ? score
            : 1 - ((1 - score) * freedom) / (freedom - numRegressors);
        if (classAggregation === null) return scores.map(adjust);
        const shares = spreads.map((spread) =>
          classAggregation === 'uniform_average' ? 1 : spread,
        );
        return adjust(sumOf(scores.map((score, i) => score * shares[i])) / sumOf(shares));
      },
    };
  },
);

export { rootMeanSquaredError as RootMeanSquaredError, r2Score as R2Score };
