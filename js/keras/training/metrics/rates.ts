// The metrics that follow from the counts of right and wrong answers.

import { requireSettings } from '../../../base/settings.js';
import { requireCounts } from '../../parts/makers.js';
import { Confusion, evenThresholds, LOWEST, requireThresholds, type Counts } from './confusion.js';
import { metricMaker, ratio, type Goal, type Measure } from './metric.js';

/** The setting of a count. */
export interface ThresholdSettings {
  /** A prediction above one is positive. An array gives a result for each. By default, 0.5. */
  thresholds: number | number[] | null;
}

/** The settings of `precision` and `recall`. */
export interface RateSettings extends ThresholdSettings {
  /** Only this many of each example's best classes are positive. */
  topK: number | null;
  /** Only this class counts. */
  classId: number | null;
}

type Rate = (counts: Counts) => number;

const RATES = {
  precision: ({ tp, fp }) => ratio(tp, tp + fp),
  recall: ({ tp, fn }) => ratio(tp, tp + fn),
  sensitivity: ({ tp, fn }) => ratio(tp, tp + fn),
  specificity: ({ tn, fp }) => ratio(tn, tn + fp),
} satisfies Record<string, Rate>;

function atThresholds(
  rate: Rate,
  goal: Goal,
  settings: ThresholdSettings & Partial<RateSettings>,
): Measure {
  const thresholds = [settings.thresholds ?? (settings.topK ? LOWEST : 0.5)].flat();
  if (settings.thresholds !== null) requireThresholds(thresholds);
  const confusion = new Confusion(thresholds, settings);
  const result = (totals: Float64Array) => {
    const rates = confusion.counts(totals)[0].map(rate);
    return rates.length === 1 ? rates[0] : rates;
  };
  return { goal, sums: confusion.sums, result };
}

const countMaker = (className: string, key: keyof Counts, goal: Goal) =>
  metricMaker<ThresholdSettings>(className, { thresholds: null }, (settings) =>
    atThresholds((counts) => counts[key], goal, settings),
  );

const rateMaker = (className: string, rate: Rate) =>
  metricMaker<RateSettings>(
    className,
    { thresholds: null, topK: null, classId: null },
    (settings) => atThresholds(rate, 'max', settings),
  );

/** The best `wanted` rate among the thresholds at which the `held` one is high enough. */
function bestMaker<Held extends keyof typeof RATES>(className: string, wanted: Rate, held: Held) {
  type Settings = Record<Held, number> & { numThresholds: number; classId: number | null };
  const defaults = { [held]: undefined, numThresholds: 200, classId: null };
  return metricMaker<Settings>(className, defaults as never, (settings) => {
    const { [held]: least, numThresholds, classId } = settings;
    requireSettings('in [0, 1]', { [held]: least });
    requireCounts(1, { numThresholds });
    const confusion = new Confusion(numThresholds === 1 ? [0.5] : evenThresholds(numThresholds), {
      classId,
    });
    const holds = (counts: Counts) => Math.fround(RATES[held](counts)) >= Math.fround(least);
    const result = (totals: Float64Array) =>
      confusion
        .counts(totals)[0]
        .filter(holds)
        .reduce((best, counts) => Math.max(best, wanted(counts)), 0);
    return { goal: 'max', sums: confusion.sums, result };
  });
}

/** The number of positives that were found. */
export const truePositives = countMaker('TruePositives', 'tp', 'max');
/** The number of negatives that were taken for negatives. */
export const trueNegatives = countMaker('TrueNegatives', 'tn', 'max');
/** The number of negatives that were taken for positives. */
export const falsePositives = countMaker('FalsePositives', 'fp', 'min');
/** The number of positives that were missed. */
export const falseNegatives = countMaker('FalseNegatives', 'fn', 'min');
/** The share of the positive predictions that are right. */
export const precision = rateMaker('Precision', RATES.precision);
/** The share of the positives that were found. */
export const recall = rateMaker('Recall', RATES.recall);
/** The best precision at a recall of at least `recall`. */
export const precisionAtRecall = bestMaker('PrecisionAtRecall', RATES.precision, 'recall');
/** The best recall at a precision of at least `precision`. */
export const recallAtPrecision = bestMaker('RecallAtPrecision', RATES.recall, 'precision');
/** The best sensitivity at a specificity of at least `specificity`. */
export const sensitivityAtSpecificity = bestMaker(
  'SensitivityAtSpecificity',
  RATES.sensitivity,
  'specificity',
);
/** The best specificity at a sensitivity of at least `sensitivity`. */
export const specificityAtSensitivity = bestMaker(
  'SpecificityAtSensitivity',
  RATES.specificity,
  'sensitivity',
);

export {
  truePositives as TruePositives,
  trueNegatives as TrueNegatives,
  falsePositives as FalsePositives,
  falseNegatives as FalseNegatives,
  precision as Precision,
  recall as Recall,
  precisionAtRecall as PrecisionAtRecall,
  recallAtPrecision as RecallAtPrecision,
  sensitivityAtSpecificity as SensitivityAtSpecificity,
  specificityAtSensitivity as SpecificityAtSensitivity,
};
