// `tl.keras.regularizers`

import { invalidArgument } from '../../base/errors.js';
import { requireSettings, requireChoice } from '../../base/settings.js';
import { eye } from '../../ops/fill.js';
import { add, mul, sub } from '../../ops/math-arithmetic.js';
import { abs, square } from '../../ops/math-functions.js';
import { matmul } from '../../ops/matmul.js';
import { l2Normalize } from '../../ops/normalization.js';
import { reduceSum } from '../../ops/reductions.js';
import { zeros } from '../../ops/creation.js';
import { tidy } from '../../values/lifetime.js';
import { formatShape, type Tensor } from '../../values/tensor.js';
import { EPSILON, maker } from './makers.js';

function normPenalty({ l1 = 0, l2 = 0 }: { l1?: number; l2?: number }) {
  requireSettings('at least 0', { l1, l2 });
  return (x: Tensor): Tensor =>
    tidy(() => {
      const ofSizes = l1 ? mul(reduceSum(abs(x)), l1) : undefined;
      const ofSquares = l2 ? mul(reduceSum(square(x)), l2) : undefined;
      if (ofSizes && ofSquares) return add(ofSizes, ofSquares);
      return ofSizes ?? ofSquares ?? zeros([], { dtype: x.dtype });
    });
}

/** `l1 * sum(abs(x))`. By default, `l1` is 0.01. */
export const l1 = maker(['regularizers', 'L1'], { l1: 0.01 }, (own: { l1: number }) =>
  normPenalty(own),
);

/** `l2 * sum(square(x))`. By default, `l2` is 0.01. */
export const l2 = maker(['regularizers', 'L2'], { l2: 0.01 }, (own: { l2: number }) =>
  normPenalty(own),
);

/** The sum of `l1` and `l2`. By default, both are 0. */
export const l1l2 = maker(['regularizers', 'L1L2'], { l1: 0, l2: 0 }, normPenalty);

/** Penalizes the cosines between a matrix's `'rows'`, or its `'columns'`. */
export const orthogonalRegularizer = maker(
  ['regularizers', 'OrthogonalRegularizer'],
  { factor: 0.01, mode: 'rows' },
  ({ factor, mode }: { factor: number; mode: 'rows' | 'columns' }) => {
    requireSettings('at least 0', { factor });
    requireChoice('mode', mode, ['rows', 'columns']);
    const isRows = mode === 'rows';
    return (x: Tensor): Tensor =>
      tidy(() => {
        const count = x.rank === 2 ? x.shape![isRows ? 0 : 1] : null;
        if (count === null) {
          const given = formatShape(x.shape);
          throw invalidArgument(`OrthogonalRegularizer needs a matrix, but is given ${given}`);
        }
        const unit = l2Normalize(x, { axis: isRows ? 1 : 0, epsilon: EPSILON ** 2 });
        const cosines = matmul(unit, unit, { transposeA: !isRows, transposeB: isRows });
        const others = mul(cosines, sub(1, eye(count, { dtype: x.dtype })));
        return mul(reduceSum(abs(others)), factor / (count * (count - 1)));
      });
  },
);

export {
  l1 as L1,
  l2 as L2,
  l1l2 as L1L2,
  l1l2 as l1L2,
  orthogonalRegularizer as OrthogonalRegularizer,
};
