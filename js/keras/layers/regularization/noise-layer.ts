import { invalidArgument } from '../../../base/errors.js';
import { identity, shape } from '../../../ops/shape.js';
import type { Operand } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';
import { Layer, type Call } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { sizesOf } from '../shapes.js';
import { noiseSource, type Draw } from './noise-source.js';

export interface NoiseConfig {
  /** With a seed, the layer draws the numbers that Keras 3 does. */
  seed: number | null;
}

/** A layer that is random in training, and otherwise gives what it is given. */
export abstract class NoiseLayer<Config extends NoiseConfig> extends Layer<Config> {
  override supportsMasking = true;
  /** @internal */
  protected draw!: Draw;

  override build(_shape: Dims): void {
    this.draw = noiseSource(this, this.config.seed);
  }

  call(x: Tensor, { training }: Call): Tensor {
    return training && this.strength > 0 ? this.disturb(x) : identity(x);
  }

  /**
   * 0 for no noise at all.
   * @internal
   */
  protected abstract get strength(): number;

  /** @internal */
  protected abstract disturb(x: Tensor): Tensor;
}

/** That of `x`, or one in which `null` stands for the size that `x` has there. */
export function noiseShapeFor(x: Tensor, given: Readonly<Dims> | null): Operand {
  if (given === null) return shape(x);
  const sizes = sizesOf(x);
  const fits = (size: number | null, axis: number) => {
    const own = sizes.at(axis - given.length);
    return size === null || size === 1 || size === own || (typeof own === 'object' && size > 0);
  };
  if (Array.isArray(given) && given.length <= sizes.length && given.every(fits)) {
    return given.map((size, axis) => size ?? sizes[axis]);
  }
  throw invalidArgument(`noiseShape, ${JSON.stringify(given)}, does not fit the input`);
}
