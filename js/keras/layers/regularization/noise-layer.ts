import * as random from '../../../ops/random.js';
import { reduceSeed } from '../../../ops/random-seed.js';
import { invalidArgument } from '../../../base/errors.js';
import { tensor } from '../../../ops/creation.js';
import { add } from '../../../ops/math-arithmetic.js';
import { identity, shape } from '../../../ops/shape.js';
import type { Operand } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import { Layer, type Call } from '../../engine/layer.js';
import type { Dims } from '../../engine/nested.js';
import { sizesOf } from '../shapes.js';

export interface NoiseConfig {
  /** With a seed, the layer draws the numbers that Keras 3 does. */
  seed: number | null;
}

/** A layer that is random in training, and otherwise gives what it is given. */
export abstract class NoiseLayer<Config extends NoiseConfig> extends Layer<Config> {
  override supportsMasking = true;
  // The seed, and the number of draws so far.
  #state: Variable | undefined;

  override build(_shape: Dims): void {
    const { seed } = this.config;
    if (seed === null) return;
    const first = [reduceSeed(seed), 0];
    this.#state = this.addState('seed_generator_state', () => tensor(first, { dtype: 'int32' }));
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

  /** @internal */
  protected draw(
    kind: 'uniform' | 'normal',
    shape: Operand,
    options: random.NormalOptions,
  ): Tensor {
    if (!this.#state) return random[kind](shape, options);
    const seed = this.#state.read();
    this.#state.assign(add(seed, [0, 1]));
    const stateless = kind === 'uniform' ? random.statelessUniform : random.statelessNormal;
    return stateless(shape, seed, options);
  }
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
