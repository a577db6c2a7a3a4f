// The layers that the models of `keras.applications` define for themselves. Only files name them.

import { add, div, mul } from '../../ops/math-arithmetic.js';
import { floor } from '../../ops/math-functions.js';
import { uniform } from '../../ops/random.js';
import { identity } from '../../ops/shape.js';
import type { Tensor } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import { Layer, type Call } from '../engine/layer.js';
import { sizesOf } from './shapes.js';

const CONVNEXT = 'keras.src.applications.convnext';

/** Multiplies each channel by a weight. */
export class LayerScale extends Layer<{ initValues: number; projectionDim: number }> {
  static override readonly className = 'LayerScale';
  static override readonly defaults = { initValues: undefined, projectionDim: undefined };
  #gamma!: Variable;

  override get module(): string {
    return CONVNEXT;
  }

  override build(): void {
    const { initValues: value, projectionDim } = this.config;
    const initializer = { class_name: 'Constant', config: { value } };
    this.#gamma = this.addWeight('gamma', [projectionDim], { initializer });
  }

  call(x: Tensor): Tensor {
    return mul(x, this.valueOfWeight(this.#gamma));
  }
}

/** In training, drops whole examples. */
export class StochasticDepth extends Layer<{ dropPathRate: number }> {
  static override readonly className = 'StochasticDepth';
  static override readonly defaults = { dropPathRate: undefined };

  override get module(): string {
    return CONVNEXT;
  }

  call(x: Tensor, { training }: Call): Tensor {
    if (!training) return identity(x);
    const kept = 1 - this.config.dropPathRate;
    const sizes = sizesOf(x).map((size, axis) => (axis === 0 ? size : 1));
    return mul(div(x, kept), floor(add(uniform(sizes, { dtype: x.dtype }), kept)));
  }
}

/** Adds a multiple of its second input to its first. */
export class CustomScaleLayer extends Layer<{ scale: number }> {
  static override readonly className = 'CustomScaleLayer';
  static override readonly defaults = { scale: undefined };

  override get module(): string {
    return 'keras.src.applications.inception_resnet_v2';
  }

  override get takes(): 'list' {
    return 'list';
  }

  call([x, residual]: Tensor[]): Tensor {
    return add(x, mul(residual, this.config.scale));
  }
}
