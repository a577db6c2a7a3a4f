import { invalidArgument } from '../../../base/errors.js';
import { einsum } from '../../../ops/einsum.js';
import { mul } from '../../../ops/math-arithmetic.js';
import { l2Normalize } from '../../../ops/normalization.js';
import { reduceSum } from '../../../ops/reductions.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Mask } from '../../engine/masks.js';
import { axesIn, sizesFor } from '../checks.js';
import { asDType, widened } from '../precision.js';
import { Merge, requirePair } from './merge.js';
import { mergeFactory } from './merge-factory.js';

/** The settings of a {@link Dot} layer. */
export interface DotConfig {
  /** The axis to sum over, in both inputs or in each. */
  axes: number | readonly [number, number];
  /** Whether to give the cosine instead. */
  normalize: boolean;
}

/** For each example, the dot products of two inputs along an axis of each. */
export class Dot extends Merge<DotConfig> {
  static override readonly className = 'Dot';
  static override readonly defaults = { axes: undefined, normalize: false };

  override computeMask(): Mask {
    return undefined;
  }

  /** @internal */
  protected merge(inputs: Tensor[]): Tensor {
    requirePair(inputs);
    const given = sizesFor('axes', this.config.axes, 2, -Infinity);
    const axes = inputs.map(({ shape }, i) => axesIn(shape, given[i])[0]);
    if (axes.includes(0)) throw invalidArgument('It cannot sum over the batch, which is axis 0');
    const [m, n] = inputs.map(({ shape }, i) => shape![axes[i]]);
    if (m !== null && n !== null && m !== n) {
      throw invalidArgument(`The axes to sum over have the sizes ${m} and ${n}`);
    }
    const epsilon = this.dialect === 'keras3' ? 1e-14 : 1e-12;
    const [a, b] = inputs.map((x, i) =>
      this.config.normalize
        ? asDType(l2Normalize(widened(x), { axis: axes[i], epsilon }), x.dtype)
        : x,
    );
    const left = 'abcdefgh'.slice(0, a.rank! - 2);
    const right = 'ijklmnop'.slice(0, b.rank! - 2);
    const term = (free: string, axis: number) =>
      `z${free.slice(0, axis - 1)}s${free.slice(axis - 1)}`;
    if (left + right === '') return reduceSum(mul(a, b), { axis: 1, keepDims: true });
    return einsum(`${term(left, axes[0])},${term(right, axes[1])}->z${left}${right}`, a, b);
  }
}

/** A {@link Dot} layer. */
export const dot = mergeFactory(Dot, 'axes');
