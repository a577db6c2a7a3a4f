// How the layers above give ops something that stands for a tensor.

import type { DType } from '../base/dtype.js';
import type { Shape } from '../base/shape.js';
import type { Tensor } from './tensor.js';

/** A `Variable` or an `IndexedSlices`: not a tensor, but accepted wherever one is. */
export abstract class Convertible {
  // Keeps other objects with a dtype and a shape from having this type.
  declare private readonly isConvertible: true;

  abstract readonly dtype: DType;
  abstract readonly shape: Shape;

  /**
   * A new tensor, which the caller owns. `user` names the input that it is for.
   * @internal
   */
  abstract toTensorFor(user: string): Tensor;

  /**
   * A variable's handle, for an op that reads only part of the value.
   * @internal
   */
  resource?(): Tensor;
}
