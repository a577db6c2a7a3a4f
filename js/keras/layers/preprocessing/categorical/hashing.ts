import { add } from '../../../../ops/math-arithmetic.js';
import { equal, where } from '../../../../ops/math-logic.js';
import type { Tensor } from '../../../../values/tensor.js';
import { factory } from '../../../engine/factory.js';
import { requireCounts } from '../../checks.js';
import { encode, EncodingLayer, type EncodingConfig } from './encoding-layer.js';
import { hashToBuckets, type Salt } from './hash.js';

/** The settings of `Hashing`. */
export interface HashingConfig extends EncodingConfig {
  numBins: number;
  /** The input that has bin 0 to itself. */
  maskValue: string | number | bigint | null;
  salt: Salt;
}

/** Puts strings or integers in bins by their hashes. */
export class Hashing extends EncodingLayer<HashingConfig> {
  static override readonly className = 'Hashing';
  static override readonly defaults = {
    numBins: undefined,
    maskValue: null,
    salt: null,
    outputMode: 'int',
    sparse: false,
  };

  call(x: Tensor): Tensor {
    const { numBins, maskValue, salt } = this.config;
    requireCounts({ numBins });
    const bins =
      maskValue === null || numBins === 1
        ? hashToBuckets(x, numBins, salt)
        : where(equal(x, maskValue), 0, add(hashToBuckets(x, numBins - 1, salt), 1));
    return encode(bins, { mode: this.mode, depth: numBins, dtype: this.outputDType });
  }
}

/** A {@link Hashing} layer. */
export const hashing = factory(Hashing, 'numBins');
