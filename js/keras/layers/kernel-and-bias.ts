// The settings that every layer with a kernel and a bias has.

import type { Variable } from '../../variables/variable.js';
import type { Layer } from '../engine/layer.js';
import type { Dims } from '../engine/nested.js';
import type { ConstraintOption } from '../parts/constraints.js';
import type { InitializerOption } from '../parts/initializers.js';
import type { RegularizerOption } from '../parts/regularizers.js';

/** `kernelInitializer`, `kernelRegularizer` and `kernelConstraint`, for `'kernel'`. */
export type WeightSettings<Name extends string> = Record<`${Name}Initializer`, InitializerOption> &
  Record<`${Name}Regularizer`, RegularizerOption> &
  Record<`${Name}Constraint`, ConstraintOption>;

export function weightDefaults<Name extends string>(name: Name, initializer: string) {
  return {
    [`${name}Initializer`]: initializer,
    [`${name}Regularizer`]: null,
    [`${name}Constraint`]: null,
  } as WeightSettings<Name>;
}

/** Adds a weight with the settings that start with `prefix`. */
export function addWeightBySettings<Prefix extends string>(
  layer: Layer<WeightSettings<Prefix>>,
  prefix: Prefix,
  shape: Readonly<Dims>,
  name: string = prefix,
): Variable {
  const settings = layer.config as object as Record<string, never>;
  return layer.addWeight(name, shape, {
    initializer: settings[`${prefix}Initializer`] ?? undefined,
    regularizer: settings[`${prefix}Regularizer`],
    constraint: settings[`${prefix}Constraint`],
  });
}

export interface KernelAndBias extends WeightSettings<'kernel'>, WeightSettings<'bias'> {
  useBias: boolean;
}

export const KERNEL_AND_BIAS: KernelAndBias = {
  useBias: true,
  ...weightDefaults('kernel', 'glorot_uniform'),
  ...weightDefaults('bias', 'zeros'),
};
