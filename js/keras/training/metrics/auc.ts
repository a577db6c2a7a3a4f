// The area under a curve of two rates, as the threshold varies.

import { invalidArgument } from '../../../base/errors.js';
import { requireChoice } from '../../../base/settings.js';
import { sigmoid } from '../../../ops/math-functions.js';
import { EPSILON, requireCounts } from '../../parts/makers.js';
import { Confusion, evenThresholds, requireThresholds, type Counts } from './confusion.js';
import { metricMaker, ratio, sumOf } from './metric.js';

/** The settings of `auc`. */
export interface AucSettings {
  /** By default, 200. */
  numThresholds: number;
  /** By default `'ROC'`. `'PR'` is precision over recall. */
  curve: 'ROC' | 'PR' | 'PRGAIN';
  summationMethod: 'interpolation' | 'minoring' | 'majoring';
  /** In place of evenly spaced ones. */
  thresholds: number[] | null;
  /** Whether it is the mean of an area for each column. */
  multiLabel: boolean;
  numLabels: number | null;
  /** One for each column. */
  labelWeights: number[] | null;
  fromLogits: boolean;
}

const CURVES: Record<AucSettings['curve'], (counts: Counts) => [x: number, y: number]> = {
  ROC: ({ tp, fp, tn, fn }) => [ratio(fp, fp + tn), ratio(tp, tp + fn)],
  PR: ({ tp, fp, fn }) => [ratio(tp, tp + fn), ratio(tp, tp + fp)],
  PRGAIN({ tp, fp, tn, fn }) {
    const gain = (wrong: number) => 1 - ratio(tp + fn, tn + fp) * (wrong / tp);
    return tp === 0 ? [0, 1] : [Math.max(gain(fn), 0), gain(fp)];
  },
};

const HEIGHTS = {
  interpolation: (a: number, b: number) => (a + b) / 2,
  minoring: Math.min,
  majoring: Math.max,
};

/** Between two thresholds it is the counts that vary linearly, and not the precision. */
function precisionStrip(low: Counts, high: Counts): number {
  const [more, fewer] = [low.tp + low.fp, high.tp + high.fp];
  const slope = ratio(low.tp - high.tp, more - fewer);
  const growth = fewer > 0 ? Math.log(more / fewer) : 0;
  return ratio(slope * (low.tp - high.tp + (high.tp - slope * fewer) * growth), high.tp + high.fn);
}

function stripOf({ curve: givenCurve, summationMethod }: AucSettings) {
  const curve = String(givenCurve).toUpperCase() as AucSettings['curve'];
  const method = String(summationMethod).toLowerCase() as AucSettings['summationMethod'];
  requireChoice('curve', curve, Object.keys(CURVES));
  requireChoice('summationMethod', method, Object.keys(HEIGHTS));
  if (curve === 'PR' && method === 'interpolation') return precisionStrip;
  return (...edges: Counts[]) => {
    const [[x0, y0], [x1, y1]] = edges.map(CURVES[curve]);
    return (x0 - x1) * HEIGHTS[method](y0, y1);
  };
}

/** The area under the ROC curve, or another. */
export const auc = metricMaker<AucSettings>(
  'AUC',
  {
    numThresholds: 200,
    curve: 'ROC',
    summationMethod: 'interpolation',
    thresholds: null,
    multiLabel: false,
    numLabels: null,
    labelWeights: null,
    fromLogits: false,
  },
  (settings) => {
    const { numThresholds, thresholds, multiLabel, labelWeights, fromLogits } = settings;
    requireCounts(2, { numThresholds });
    const inner = thresholds
      ? [thresholds].flat().sort((a, b) => a - b)
      : evenThresholds(numThresholds).slice(1, -1);
    if (thresholds) requireThresholds(inner);
    const selection = multiLabel ? { byColumn: true } : { columnWeights: labelWeights };
    const confusion = new Confusion([-EPSILON, ...inner, 1 + EPSILON], selection);
    const strip = stripOf(settings);
    const area = (counts: Counts[]) =>
      sumOf(counts.slice(1).map((high, i) => strip(counts[i], high)));
    return {
      goal: 'max',
      sums: (outcome) =>
        confusion.sums(fromLogits ? { ...outcome, yPred: sigmoid(outcome.yPred) } : outcome),
      result(totals) {
        const areas = confusion.counts(totals).map(area);
        const shares = (multiLabel && labelWeights) || areas.map(() => 1);
        if (shares.length !== areas.length) {
          throw invalidArgument(
            `There are ${areas.length} labels, but ${shares.length} labelWeights`,
          );
        }
        return ratio(sumOf(areas.map((each, i) => each * shares[i])), sumOf(shares));
      },
    };
  },
);

export { auc as AUC };
