import { invalidArgument } from '../../../../base/errors.js';
import { reshape, shape } from '../../../../ops/shape.js';
import { applyOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import { factory } from '../../../engine/factory.js';
import { requireCounts } from '../../checks.js';
import { asDType } from '../../precision.js';
import { dimsOf, withDims } from '../tensors.js';
import { encode, EncodingLayer, type EncodingConfig, type OutputMode } from './encoding-layer.js';

/** The settings of `HashedCrossing`. */
export interface HashedCrossingConfig extends EncodingConfig {
  numBins: number;
}

// That of TensorFlow's `sparse.cross_hashed`.
const HASH_KEY = 0xdecafcaffe;

function asColumn(x: Tensor, rank: number): Tensor {
  const dims = dimsOf(x);
  if (dims.length !== rank || rank > 2 || (rank === 2 && dims[1] !== 1)) {
    throw invalidArgument('Its inputs must all have the shape [], [batch] or [batch, 1]');
  }
  if (!/int|string/.test(x.dtype)) throw invalidArgument('Its inputs must be integers or strings');
  return reshape(x.dtype === 'string' ? x : asDType(x, 'int64'), [-1, 1]);
}

/** Puts each combination of several features in a bin, by its hash. */
export class HashedCrossing extends EncodingLayer<HashedCrossingConfig> {
  static override readonly className = 'HashedCrossing';
  static override readonly defaults = { numBins: undefined, outputMode: 'int', sparse: false };

  /** @internal */
  protected override get modes(): readonly OutputMode[] {
    return ['int', 'one_hot'];
  }

  /** @internal */
  override get takes(): 'list' {
    return 'list';
  }

  call(inputs: Tensor[]): Tensor {
    const { numBins } = this.config;
    requireCounts({ numBins });
    if (inputs.length < 2) throw invalidArgument('It needs an array of at least two inputs');
    const dims = dimsOf(inputs[0]);
    const columns = inputs.map((x) => asColumn(x, dims.length));
    const [, crossed] = applyOp('SparseCross', [[], [], [], columns], {
      hashed_output: true,
      num_buckets: numBins,
      hash_key: HASH_KEY,
      out_type: 'int64',
      internal_type: 'int64',
    });
    const bins = withDims(reshape(crossed, shape(inputs[0])), dims);
    return encode(bins, { mode: this.mode, depth: numBins, dtype: this.outputDType });
  }
}

/** A {@link HashedCrossing} layer. */
export const hashedCrossing = factory(HashedCrossing, 'numBins');
