// Counting values, and finding the bins that they fall in.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { toTensor } from '../values/operand.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf } from './arguments.js';
import { add, maximum, minimum } from './math-arithmetic.js';
import { reduceMax, reduceProd } from './reductions.js';
import { reshape, shape } from './shape.js';

/** The options of `bincount`. */
export interface BincountOptions extends NameOption {
  /** What to add for each value instead of 1. The result takes their dtype. */
  weights?: Operand;
  /** The fewest bins. */
  minLength?: number;
  /** The most bins. Values beyond them are not counted. */
  maxLength?: number;
  /** Whether a bin holds just 1 if its value occurs at all. */
  binaryOutput?: boolean;
}

/** The options of `histogramFixedWidth`. */
export interface HistogramOptions extends NameOption {
  /** The number of bins. By default, 100. */
  nbins?: Operand;
}

/** The options of `searchSorted`. */
export interface SearchSortedOptions extends NameOption {
  /** Whether a value goes before (`'left'`, the default) or after those that equal it. */
  side?: 'left' | 'right';
  /** The dtype of the places. By default, `int32`. */
  outType?: 'int32' | 'int64';
}

/**
 * How often each integer from 0 to the largest occurs in `values`.
 *
 * @example
 * tl.bincount([1, 1, 3]); // [0, 2, 0, 1]
 */
export function bincount(values: Operand, options: BincountOptions = {}): Tensor {
  checkOptions('bincount', options, 'weights', 'minLength', 'maxLength', 'binaryOutput');
  const { weights, minLength = 0, maxLength, binaryOutput, name } = options;
  if (binaryOutput && weights !== undefined) {
    throw invalidArgument('bincount cannot take both weights and binaryOutput');
  }
  return tidy(() => {
    const flat = reshape(toTensor(values, 'int32', 'values'), [-1]);
    const needed = maximum(add(reduceMax(flat), 1), minLength);
    const size = maxLength === undefined ? needed : minimum(needed, maxLength);
    const terms =
      weights === undefined
        ? new Int32Array()
        : reshape(toTensor(weights, dtypeOf(weights), 'weights'), shape(flat));
    return runOp('DenseBincount', [flat, size, terms], { binary_output: binaryOutput }, name);
  });
}

/** Counts values in equal bins across `[low, high]`. Those outside count in the first or last. */
export function histogramFixedWidth(
  values: Operand,
  valueRange: Operand,
  options: HistogramOptions = {},
): Tensor {
  const { nbins = 100, name } = checkOptions('histogramFixedWidth', options, 'nbins');
  return runOp('HistogramFixedWidth', [values, valueRange, nbins], undefined, name);
}

/**
 * The places at which `values` would go into the rising last axis of `sorted`. Any axes before the
 * last are a batch, the same in both.
 *
 * @example
 * tl.searchSorted([10, 20, 30], [20, 35], { side: 'right' }); // [2, 3]
 */
export function searchSorted(
  sorted: Operand,
  values: Operand,
  options: SearchSortedOptions = {},
): Tensor {
  const { side = 'left', outType, name } = checkOptions('searchSorted', options, 'side', 'outType');
  if (side !== 'left' && side !== 'right') {
    throw invalidArgument(`side must be 'left' or 'right', but is '${String(side)}'`);
  }
  return tidy(() => {
    const dtype = dtypeOf(sorted, values);
    const inputs = [toTensor(sorted, dtype, 'sorted'), toTensor(values, dtype, 'values')];
    const rows = inputs.map((x) =>
      reshape(x, [reduceProd(shape(x).slice(':-1')), shape(x).slice('-1')]),
    );
    const places = runOp(side === 'left' ? 'LowerBound' : 'UpperBound', rows, {
      out_type: outType,
    });
    return reshape(places, shape(inputs[1]), { name });
  });
}
