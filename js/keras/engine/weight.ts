// One weight of a layer.

import type { DType } from '../../base/dtype.js';
import { invalidArgument } from '../../base/errors.js';
import { isTypedArray } from '../../base/typed-arrays.js';
import { tensor } from '../../ops/creation.js';
import { cast } from '../../ops/math-functions.js';
import { isTensorLike, toTensor, type Operand } from '../../values/operand.js';
import { formatShape, type Tensor } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import type { ConstraintOption } from '../parts/constraints.js';
import type { InitializerOption } from '../parts/initializers.js';
import type { RegularizerOption } from '../parts/regularizers.js';

/** The options of `addWeight`. */
export interface WeightOptions {
  /** By default `'glorot_uniform'`, or `'zeros'` for a weight that is not of floats. */
  initializer?: InitializerOption;
  regularizer?: RegularizerOption;
  constraint?: ConstraintOption;
  /** `false` for one that gradients never change, such as a running mean. */
  trainable?: boolean;
  /** By default, that of the layer's policy. */
  dtype?: DType;
}

/** @internal */
export interface Weight {
  /** Within its layer, such as `kernel`. */
  readonly name: string;
  readonly variable: Variable;
  /** Whether it is trained unless its layer is frozen. */
  readonly isLearned: boolean;
  readonly regularizer?: RegularizerOption;
  readonly constraint?: ConstraintOption;
}

/** `given` as a tensor of the weight's dtype. Throws unless it has its shape. */
export function valueFor({ name, dtype, shape }: Variable, given: Operand): Tensor {
  const value = isTypedArray(given)
    ? tensor(given, { dtype, shape: shape as number[] })
    : isTensorLike(given)
      ? cast(given, dtype)
      : toTensor(given, dtype, `The weight '${name}'`);
  if (String(value.shape) === String(shape)) return value;
  const shapes = `${formatShape(shape)}, but is given ${formatShape(value.shape)}`;
  throw invalidArgument(`The weight '${name}' has the shape ${shapes}`);
}
