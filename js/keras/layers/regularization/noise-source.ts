import { tensor } from '../../../ops/creation.js';
import { add } from '../../../ops/math-arithmetic.js';
import * as random from '../../../ops/random.js';
import { reduceSeed } from '../../../ops/random-seed.js';
import type { Operand } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Layer } from '../../engine/layer.js';

export type Draw = (
  kind: 'uniform' | 'normal',
  shape: Operand,
  options: random.NormalOptions,
) => Tensor;

/** Call it in `build`. With a seed, the draws are those of Keras 3, and `owner` keeps count of them. */
export function noiseSource(owner: Layer, seed: number | null): Draw {
  if (seed === null) return (kind, shape, options) => random[kind](shape, options);
  const first = [reduceSeed(seed), 0];
  const state = owner.addState('seed_generator_state', () => tensor(first, { dtype: 'int32' }));
  return (kind, shape, options) => {
    const current = state.read();
    state.assign(add(current, [0, 1]));
    const stateless = kind === 'uniform' ? random.statelessUniform : random.statelessNormal;
    return stateless(shape, current, options);
  };
}
