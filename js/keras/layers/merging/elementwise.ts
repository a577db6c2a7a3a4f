// Layers that combine their inputs element by element.

import * as math from '../../../ops/math-arithmetic.js';
import { logicalOr, where } from '../../../ops/math-logic.js';
import { expandDims } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Call } from '../../engine/layer.js';
import { maskOf, type Mask } from '../../engine/masks.js';
import { knownRank } from '../checks.js';
import { asDType } from '../precision.js';
import { Merge, requirePair, type Masks } from './merge.js';
import { mergeFactory } from './merge-factory.js';

abstract class Elementwise extends Merge {
  override computeMask(_inputs: Tensor[], { mask }: Call): Mask {
    return this.combineMasks([mask].flat() as Masks);
  }

  /** @internal */
  protected merge(inputs: Tensor[]): Tensor {
    const rank = Math.max(...inputs.map(({ shape }) => knownRank(shape)));
    // Batches line up, so an input of lower rank gains its axes after the first.
    const raise = (x: Tensor): Tensor =>
      x.rank! < rank && x.rank! > 0 ? raise(expandDims(x, 1)) : x;
    return this.combine(inputs.map(raise));
  }

  /** @internal */
  protected abstract combine(inputs: Tensor[]): Tensor;

  /**
   * Where each input takes part, which only Keras 3 asks.
   * @internal
   */
  protected presenceOf(inputs: Tensor[]): Masks {
    const masks = inputs.map(maskOf);
    if (this.dialect === 'keras3') return masks.map((mask) => mask && expandDims(mask, -1));
    if (masks.some(Boolean)) this.departure = 'combines masked steps like any others';
    return masks.map(() => undefined);
  }
}

const sumOf = (inputs: Tensor[]) => inputs.reduce((sum, x) => math.add(sum, x));

/** An input that is masked at a step yields to the others there. */
function extremeOf(inputs: Tensor[], presence: Masks, pick: (a: Tensor, b: Tensor) => Tensor) {
  let [result] = inputs;
  let [isPresent] = presence;
  for (let i = 1; i < inputs.length; i++) {
    const own = presence[i];
    const x = own ? where(own, inputs[i], result) : inputs[i];
    result = pick(isPresent ? where(isPresent, result, x) : result, x);
    isPresent = isPresent && own && logicalOr(isPresent, own);
  }
  return result;
}

/** The sum of its inputs. */
export class Add extends Elementwise {
  static override readonly className = 'Add';

  /** @internal */
  protected combine(inputs: Tensor[]): Tensor {
    return sumOf(inputs);
  }
}

/** An {@link Add} layer. */
export const add = mergeFactory(Add);

/** The first input less the second. */
export class Subtract extends Elementwise {
  static override readonly className = 'Subtract';

  /** @internal */
  protected combine(inputs: Tensor[]): Tensor {
    requirePair(inputs);
    return math.sub(inputs[0], inputs[1]);
  }
}

/** A {@link Subtract} layer. */
export const subtract = mergeFactory(Subtract);

/** The mean of its inputs. */
export class Average extends Elementwise {
  static override readonly className = 'Average';

  /** @internal */
  protected combine(inputs: Tensor[]): Tensor {
    return math.div(asDType(sumOf(inputs), this.computeDType), inputs.length);
  }
}

/** An {@link Average} layer. */
export const average = mergeFactory(Average);

/** The product of its inputs. One that is masked at a step counts as 1 there. */
export class Multiply extends Elementwise {
  static override readonly className = 'Multiply';

  /** @internal */
  protected combine(inputs: Tensor[]): Tensor {
    const presence = this.presenceOf(inputs);
    const factors = inputs.map((x, i) => (presence[i] ? where(presence[i], x, 1) : x));
    const product = factors.reduce((a, b) => math.mul(a, b));
    const isPresent = this.combineMasks(presence);
    return isPresent ? where(isPresent, product, 0) : product;
  }
}

/** A {@link Multiply} layer. */
export const multiply = mergeFactory(Multiply);

/** The greatest of its inputs. */
export class Maximum extends Elementwise {
  static override readonly className = 'Maximum';

  /** @internal */
  protected combine(inputs: Tensor[]): Tensor {
    return extremeOf(inputs, this.presenceOf(inputs), math.maximum);
  }
}

/** A {@link Maximum} layer. */
export const maximum = mergeFactory(Maximum);

/** The least of its inputs. */
export class Minimum extends Elementwise {
  static override readonly className = 'Minimum';

  /** @internal */
  protected combine(inputs: Tensor[]): Tensor {
    return extremeOf(inputs, this.presenceOf(inputs), math.minimum);
  }
}

/** A {@link Minimum} layer. */
export const minimum = mergeFactory(Minimum);
