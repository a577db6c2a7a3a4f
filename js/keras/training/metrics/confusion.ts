// Counts right and wrong answers at each of some thresholds.

import { invalidArgument } from '../../../base/errors.js';
import { requireSettings } from '../../../base/settings.js';
import { oneHot, range } from '../../../ops/fill.js';
import { add, clipByValue, maximum, mul } from '../../../ops/math-arithmetic.js';
import { cast, ceil } from '../../../ops/math-functions.js';
import { greater, notEqual, where } from '../../../ops/math-logic.js';
import { reduceSum } from '../../../ops/reductions.js';
import { unsortedSegmentSum } from '../../../ops/segment.js';
import { expandDims, shape } from '../../../ops/shape.js';
import { topK as findTopK } from '../../../ops/top-k.js';
import { formatShape, type Tensor } from '../../../values/tensor.js';
import { EPSILON, requireCounts } from '../../parts/makers.js';
import { matchShapes, type Outcome } from '../alignment.js';
import { everyWeight, rowsOf, sumOf } from './metric.js';

/** True and false positives and negatives. */
export type Counts = Record<'tp' | 'fp' | 'tn' | 'fn', number>;

/** A threshold that every prediction passes, unless it is not among the `topK`. */
export const LOWEST = -1e10;

interface Selection {
  topK?: number | null;
  classId?: number | null;
  /** Whether each column is counted by itself. */
  byColumn?: boolean;
  columnWeights?: number[] | null;
}

export function requireThresholds(thresholds: readonly number[]): void {
  if (thresholds.length === 0) throw invalidArgument('There must be a threshold');
  for (const threshold of thresholds) requireSettings('in [0, 1]', { threshold });
}

export const evenThresholds = (count: number) =>
  Array.from({ length: count }, (_, i) => i / (count - 1));

export class Confusion {
  readonly #sorted: number[];

  constructor(
    private readonly thresholds: readonly number[],
    private readonly selection: Selection = {},
  ) {
    requireCounts(1, { topK: selection.topK ?? undefined });
    requireCounts(0, { classId: selection.classId ?? undefined });
    this.#sorted = thresholds.toSorted((a, b) => a - b);
  }

  /** For each column and truth, the weight of the predictions that pass each number of thresholds. */
  readonly sums = (outcome: Outcome): Tensor => {
    const { byColumn, columnWeights } = this.selection;
    const [y, p] = this.#select(...matchShapes(outcome.yTrue, outcome.yPred));
    const numBins = this.#sorted.length + 1;
    let bins = add(this.#numPassed(p), mul(cast(notEqual(y, 0), 'int32'), numBins));
    const numColumns = byColumn ? shape(p).slice('-1') : undefined;
    if (numColumns) bins = add(bins, mul(range(numColumns), 2 * numBins));
    const weights = everyWeight(p, outcome.weights);
    const weighted = columnWeights ? mul(weights, columnWeights) : weights;
    return unsortedSegmentSum(
      weighted,
      bins,
      numColumns ? mul(numColumns, 2 * numBins) : 2 * numBins,
    );
  };

  /** For each column, or for the one that stands for all, the counts at each threshold. */
  counts(totals: Float64Array): Counts[][] {
    const rows = rowsOf(totals, totals.length / (this.#sorted.length + 1));
    return Array.from({ length: rows.length / 2 }, (_, column) => {
      const [negatives, positives] = rows.slice(2 * column);
      return this.thresholds.map((threshold) => {
        const edge = this.#sorted.indexOf(threshold) + 1;
        const split = (bins: number[]) => [bins.slice(0, edge), bins.slice(edge)].map(sumOf);
        const [[tn, fp], [fn, tp]] = [split(negatives), split(positives)];
        return { tp, fp, tn, fn };
      });
    });
  }

  #select(y: Tensor, p: Tensor): Tensor[] {
    const { topK, classId = null } = this.selection;
    if (topK) {
      const chosen = oneHot(findTopK(p, topK).indices, shape(p).slice('-1'));
      p = where(greater(reduceSum(chosen, { axis: -2 }), 0), p, LOWEST);
    }
    if (classId === null) return [y, p];
    if (p.rank! < 2 || classId >= (p.shape!.at(-1) ?? Infinity)) {
      throw invalidArgument(
        `Predictions of shape ${formatShape(p.shape)} have no class ${classId}`,
      );
    }
    return [y, p].map((each) => each.slice(`..., ${classId}:${classId + 1}`));
  }

  #numPassed(p: Tensor): Tensor {
    const sorted = this.#sorted;
    const last = sorted.length - 1;
    if (last < 2 || sorted.some((each, i) => Math.abs(each - i / last) > 2 * EPSILON)) {
      return reduceSum(cast(greater(expandDims(p, -1), sorted), 'int32'), { axis: -1 });
    }
    const passed = cast(ceil(mul(clipByValue(p, 0, 1), last)), 'int32');
    return maximum(passed, sorted[0] < 0 ? 1 : 0);
  }
}
