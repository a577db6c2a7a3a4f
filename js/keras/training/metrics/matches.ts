// The formulas of the accuracies: 1 for each prediction that is right, and 0 for the others.

import { requireSettings } from '../../../base/settings.js';
import { equal, greater } from '../../../ops/math-logic.js';
import { argMax, reduceAny } from '../../../ops/reductions.js';
import { expandDims, reshape, shape } from '../../../ops/shape.js';
import { inTopK } from '../../../ops/top-k.js';
import type { Tensor } from '../../../values/tensor.js';
import { requireCounts } from '../../parts/makers.js';
import { asFloats, classesFor } from '../alignment.js';
import { onSameShapes } from '../losses/distances.js';
import type { LossFunction } from '../losses/loss.js';

export const bestClass = (scores: Tensor, axis = -1) =>
  argMax(scores, { axis, outputType: 'int32' });

const same = (a: Tensor, b: Tensor) => asFloats(equal(a, b));

export const exact = () => onSameShapes(same);

export function binary({ threshold }: { threshold: number }) {
  requireSettings('a finite number', { threshold });
  return onSameShapes((y, p) => same(y, asFloats(greater(p, threshold))));
}

export const categorical = () => onSameShapes((y, p) => same(bestClass(y), bestClass(p)));

export const sparse = (): LossFunction => (y, p) => same(classesFor(y, p), bestClass(p));

function amongBest(classes: Tensor, scores: Tensor, k: number): Tensor {
  const rows = reshape(scores, [-1, shape(scores).slice('-1')]);
  return reshape(asFloats(inTopK(reshape(classes, [-1]), rows, k)), shape(classes));
}

export function topK({ k }: { k: number }) {
  requireCounts(1, { k });
  return onSameShapes((y, p) => amongBest(bestClass(y), p, k));
}

export function sparseTopK({
  k,
  fromSortedIds,
}: {
  k: number;
  fromSortedIds: boolean;
}): LossFunction {
  requireCounts(1, { k });
  return (y, p) => {
    const classes = classesFor(y, p);
    if (!fromSortedIds) return amongBest(classes, p, k);
    const found = equal(expandDims(asFloats(classes), -1), p.slice(`..., :${k}`));
    return asFloats(reduceAny(found, { axis: -1 }));
  };
}
