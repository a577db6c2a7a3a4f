import { reduceAll, reduceAny } from '../../../ops/reductions.js';
import { ones } from '../../../ops/creation.js';
import { concat } from '../../../ops/join-split.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Call } from '../../engine/layer.js';
import type { Mask } from '../../engine/masks.js';
import { axesIn } from '../checks.js';
import { sizesOf } from '../shapes.js';
import { Merge, type Masks } from './merge.js';
import { mergeFactory } from './merge-factory.js';

/** Joins its inputs along an axis. */
export class Concatenate extends Merge<{ axis: number }> {
  static override readonly className = 'Concatenate';
  static override readonly defaults = { axis: -1 };

  override computeMask(inputs: Tensor[], call: Call): Mask {
    if (!call.mask) return undefined;
    const reduce = this.dialect === 'keras3' ? reduceAny : reduceAll;
    const masks = ([call.mask].flat() as Masks).map((mask, i) =>
      mask?.rank === inputs[i].rank ? reduce(mask, { axis: -1 }) : mask,
    );
    const [axis] = axesIn(inputs[0].shape, this.config.axis);
    if (axis === inputs[0].rank! - 1) return this.combineMasks(masks);
    const allSteps = (x: Tensor) => ones(sizesOf(x).slice(0, -1), { dtype: 'bool' });
    return concat(
      masks.map((mask, i) => mask ?? allSteps(inputs[i])),
      axis,
    );
  }

  /** @internal */
  protected merge(inputs: Tensor[]): Tensor {
    return concat(inputs, this.config.axis);
  }
}

/** A {@link Concatenate} layer. */
export const concatenate = mergeFactory(Concatenate, 'axis');
