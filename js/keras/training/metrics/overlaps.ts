// Intersection over union, for segmentation.

import { describeValue, invalidArgument } from '../../../base/errors.js';
import { requireSettings } from '../../../base/settings.js';
import { stack } from '../../../ops/join-split.js';
import { mul } from '../../../ops/math-arithmetic.js';
import { cast } from '../../../ops/math-functions.js';
import { equal, greaterEqual, less, logicalAnd, notEqual, where } from '../../../ops/math-logic.js';
import { unsortedSegmentSum } from '../../../ops/segment.js';
import type { Tensor } from '../../../values/tensor.js';
import { requireCounts } from '../../parts/makers.js';
import { asFloats, matchShapes } from '../alignment.js';
import { bestClass } from './matches.js';
import { everyWeight, metricMaker, ratio, rowsOf, sumOf, type Measure } from './metric.js';

/** The settings of `iou`. The others have some of them. */
export interface IoUSettings {
  numClasses: number;
  /** The classes whose overlaps are averaged. */
  targetClassIds: number[];
  /** Targets with this number do not count. */
  ignoreClass: number | null;
  /** Whether the targets are classes' numbers, and not scores along `axis`. */
  sparseYTrue: boolean;
  /** The same for the predictions. */
  sparseYPred: boolean;
  axis: number;
}

function overlap(settings: Partial<IoUSettings> & { numClasses: number }): Measure {
  const { numClasses, ignoreClass = null, sparseYTrue = false, sparseYPred, axis } = settings;
  requireCounts(1, { numClasses });
  const { targetClassIds = [...Array(numClasses).keys()] } = settings;
  const isClass = (id: number) => Number.isInteger(id) && id >= 0 && id < numClasses;
  if (!Array.isArray(targetClassIds) || !targetClassIds.every(isClass)) {
    const given = describeValue(targetClassIds);
    throw invalidArgument(`targetClassIds must list classes below ${numClasses}, but is ${given}`);
  }
  const classesOf = (x: Tensor, isSparse?: boolean) =>
    isSparse ? cast(x, 'int32') : bestClass(x, axis);
  const exists = (ids: Tensor) => logicalAnd(greaterEqual(ids, 0), less(ids, numClasses));
  return {
    goal: 'max',
    sums({ yTrue, yPred, weights: given }) {
      const [y, p] = matchShapes(classesOf(yTrue, sparseYTrue), classesOf(yPred, sparseYPred));
      const counts = logicalAnd(logicalAnd(exists(y), exists(p)), notEqual(y, ignoreClass ?? -1));
      const weights = everyWeight(y, given);
      const byClass = (values: Tensor, ids: Tensor) =>
        unsortedSegmentSum(values, where(counts, ids, -1), numClasses);
      const shared = byClass(mul(weights, asFloats(equal(y, p))), y);
      return stack([shared, byClass(weights, y), byClass(weights, p)]);
    },
    result(totals) {
      const [shared, actual, predicted] = rowsOf(totals, 3);
      const union = (id: number) => actual[id] + predicted[id] - shared[id];
      const present = targetClassIds.filter((id) => union(id) > 1e-9);
      return ratio(sumOf(present.map((id) => shared[id] / union(id))), present.length);
    },
  };
}

const OF_NUMBERS = { ignoreClass: null, sparseYTrue: true, sparseYPred: true, axis: -1 };
const OF_SCORES = { ignoreClass: null, sparseYPred: false, axis: -1 };

/** The mean intersection over union of the classes `targetClassIds`. */
export const iou = metricMaker<IoUSettings>(
  'IoU',
  { numClasses: undefined, targetClassIds: undefined, ...OF_NUMBERS },
  overlap,
);

/** `iou` of all classes. */
export const meanIoU = metricMaker<Omit<IoUSettings, 'targetClassIds'>>(
  'MeanIoU',
  { numClasses: undefined, ...OF_NUMBERS },
  overlap,
);

/** `iou` for one-hot targets. */
export const oneHotIoU = metricMaker<Omit<IoUSettings, 'sparseYTrue'>>(
  'OneHotIoU',
  { numClasses: undefined, targetClassIds: undefined, ...OF_SCORES },
  overlap,
);

/** `meanIoU` for one-hot targets. */
export const oneHotMeanIoU = metricMaker<Omit<IoUSettings, 'sparseYTrue' | 'targetClassIds'>>(
  'OneHotMeanIoU',
  { numClasses: undefined, ...OF_SCORES },
  overlap,
);

/** `iou` of two classes, where a prediction of at least `threshold` is class 1. */
export const binaryIoU = metricMaker<{ targetClassIds: number[]; threshold: number }>(
  'BinaryIoU',
  { targetClassIds: [0, 1], threshold: 0.5 },
  ({ targetClassIds, threshold }) => {
    requireSettings('a finite number', { threshold });
    const measure = overlap({ ...OF_NUMBERS, numClasses: 2, targetClassIds });
    const sums: Measure['sums'] = (outcome) =>
      measure.sums({ ...outcome, yPred: greaterEqual(outcome.yPred, threshold) });
    return { ...measure, sums };
  },
);

export {
  iou as IoU,
  meanIoU as MeanIoU,
  oneHotIoU as OneHotIoU,
  oneHotMeanIoU as OneHotMeanIoU,
  binaryIoU as BinaryIoU,
};
