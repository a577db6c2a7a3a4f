// Running totals along an axis.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf } from './arguments.js';

/** The options of `cumsum`, `cumprod` and `cumulativeLogSumExp`. */
export interface ScanOptions extends NameOption {
  /** The axis to run along; a negative one counts from the end. By default, 0. */
  axis?: Operand;
  /** Whether each total leaves out the element at its own place. */
  exclusive?: boolean;
  /** Whether to run from the end. */
  reverse?: boolean;
}

function scan(caller: string, op: string, x: Operand, options: ScanOptions = {}): Tensor {
  checkOptions(caller, options, 'axis', 'exclusive', 'reverse');
  const { axis = 0, exclusive, reverse, name } = options;
  return runOp(op, [x, axis], { T: dtypeOf(x), exclusive, reverse }, name);
}

/**
 * The running sum.
 *
 * @example
 * tl.cumsum([1, 2, 3]); // [1, 3, 6]
 * tl.cumsum([1, 2, 3], { exclusive: true, reverse: true }); // [5, 3, 0]
 */
export function cumsum(x: Operand, options?: ScanOptions): Tensor {
  return scan('cumsum', 'Cumsum', x, options);
}

/** The running product. As in TensorFlow, an element that is zero gets a gradient of zero. */
export function cumprod(x: Operand, options?: ScanOptions): Tensor {
  return scan('cumprod', 'Cumprod', x, options);
}

/** `log(cumsum(exp(x)))`, without overflow or underflow. */
export function cumulativeLogSumExp(x: Operand, options?: ScanOptions): Tensor {
  return scan('cumulativeLogSumExp', 'CumulativeLogsumexp', x, options);
}
