// The dtypes that layers compute in.

import type { DType } from '../../base/dtype.js';
import { cast } from '../../ops/math-functions.js';
import type { Tensor } from '../../values/tensor.js';

export const asDType = (x: Tensor, dtype: DType) => (x.dtype === dtype ? x : cast(x, dtype));

/** In float32 at least, as sums of many terms need. */
export const widened = (x: Tensor) => (x.dtype === 'float64' ? x : asDType(x, 'float32'));
