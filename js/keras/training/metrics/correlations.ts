// The formulas of the correlations between an example's targets and its predictions.

import { add, div, mul, squaredDifference, sub } from '../../../ops/math-arithmetic.js';
import { sqrt } from '../../../ops/math-functions.js';
import { moments } from '../../../ops/normalization.js';
import { reduceMean } from '../../../ops/reductions.js';
import { EPSILON } from '../../parts/makers.js';
import { onSameShapes } from '../losses/distances.js';

export const pearson = ({ axis }: { axis: number }) =>
  onSameShapes((...given) => {
    const [y, p] = given.map((x) => {
      const { mean, variance } = moments(x, { axis, keepDims: true });
      return div(sub(x, mean), sqrt(variance));
    });
    return reduceMean(mul(y, p), { axis });
  });

export const concordance = ({ axis }: { axis: number }) =>
  onSameShapes((y, p) => {
    const [ofY, ofP] = [y, p].map((x) => moments(x, { axis, keepDims: true }));
    const spread = add(add(ofY.variance, ofP.variance), squaredDifference(ofY.mean, ofP.mean));
    const products = mul(sub(y, ofY.mean), sub(p, ofP.mean));
    return reduceMean(div(mul(products, 2), add(spread, EPSILON)), { axis });
  });
