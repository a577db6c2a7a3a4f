import type { DType } from '../../../base/dtype.js';
import { invalidArgument } from '../../../base/errors.js';
import { logicalAnd, logicalOr } from '../../../ops/math-logic.js';
import { identity } from '../../../ops/shape.js';
import { Tensor } from '../../../values/tensor.js';
import { Layer } from '../../engine/layer.js';
import { maskOf, withMask } from '../../engine/masks.js';
import { isFloat } from '../../engine/policy.js';
import { asDType } from '../precision.js';

export type Masks = (Tensor | undefined)[];

const bitsOf = (dtype: DType) => Number(/\d+/.exec(dtype)?.[0] ?? 0);

/** Floats already have one dtype, which integers take too. */
function inCommonDType(inputs: Tensor[]): Tensor[] {
  const dtypes = [...new Set(inputs.map(({ dtype }) => dtype))];
  if (dtypes.length === 1 || dtypes.includes('string')) return inputs;
  const common =
    dtypes.find(isFloat) ?? (dtypes.some((each) => bitsOf(each) > 32) ? 'int64' : 'int32');
  return inputs.map((x) => withMask(asDType(x, common), maskOf(x)));
}

/** A layer that makes one tensor of a list. */
export abstract class Merge<Config extends object = object> extends Layer<Config> {
  static override readonly defaults = {};
  override supportsMasking = true;

  /** @internal */
  override get takes(): 'list' {
    return 'list';
  }

  call(inputs: Tensor[]): Tensor {
    if (inputs.length === 0 || !inputs.every((x) => x instanceof Tensor)) {
      throw invalidArgument('It needs an array of tensors');
    }
    const merged = this.merge(inCommonDType(inputs));
    return inputs.includes(merged) ? identity(merged) : merged;
  }

  /** @internal */
  protected abstract merge(inputs: Tensor[]): Tensor;

  /**
   * Keras 3 keeps a step that any input keeps. Earlier versions keep those that all do.
   * @internal
   */
  protected combineMasks(masks: Masks): Tensor | undefined {
    if (new Set(masks).size === 1) return masks[0];
    const given = masks.filter((mask) => mask !== undefined);
    if (this.dialect !== 'keras3') {
      this.departure = 'keeps only the steps that all masks keep';
      return given.reduce((a, b) => logicalAnd(a, b));
    }
    return given.length < masks.length ? undefined : given.reduce((a, b) => logicalOr(a, b));
  }
}

export function requirePair(inputs: Tensor[]): void {
  if (inputs.length !== 2) throw invalidArgument(`It needs 2 inputs, but has ${inputs.length}`);
}
