import type { DType } from '../../../base/dtype.js';
import { invalidArgument } from '../../../base/errors.js';
import { cast } from '../../../ops/math-functions.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Dialect, StoredConfig } from '../../engine/config.js';
import { Layer } from '../../engine/layer.js';
import { withPlainArrays } from './settings.js';

export const asDType = (x: Tensor, dtype: DType) => (x.dtype === dtype ? x : cast(x, dtype));

export function knownRank({ rank }: Tensor): number {
  if (rank !== null) return rank;
  throw invalidArgument('The rank of its input must be known');
}

/** A layer that prepares data, and that gradients do not change. */
export abstract class PreprocessingLayer<Config extends object> extends Layer<Config> {
  /** @internal */
  static override upgrade(settings: StoredConfig, _dialect: Dialect): StoredConfig {
    return withPlainArrays(settings);
  }
}
