import { describeValue, invalidArgument } from '../../../base/errors.js';
import type { Tensor } from '../../../values/tensor.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer, type Call, type LayerOptions } from '../../engine/layer.js';
import type { Mask } from '../../engine/masks.js';
import type { Nested } from '../../engine/nested.js';
import { notInKeras3 } from '../not-in-keras3.js';

/** The settings of a {@link Lambda} layer. */
export interface LambdaConfig {
  /** Computes with ops. It is given the inputs, and `arguments` with `training` and `mask`. */
  function(inputs: Tensor & Tensor[], options: Call): Nested<Tensor>;
  /** Gives the outputs' masks. Without it they have none. */
  mask: ((inputs: Tensor & Tensor[], mask: Mask) => Mask) | null;
  arguments: Readonly<Record<string, unknown>> | null;
}

/** Applies a JavaScript function. A SavedModel can hold it, but a `.keras` file cannot. */
export class Lambda extends Layer<LambdaConfig> {
  static override readonly className = 'Lambda';
  static override readonly defaults = { function: undefined, mask: null, arguments: null };
  override supportsMasking = this.config.mask !== null;

  constructor(options: LayerOptions & Partial<LambdaConfig>) {
    super(options);
    for (const each of [this.config.function, this.config.mask ?? this.config.function]) {
      if (typeof each === 'function') continue;
      throw invalidArgument(`Lambda needs a function, but is given ${describeValue(each)}`);
    }
  }

  /** @internal */
  override get takes(): 'any' {
    return 'any';
  }

  call(inputs: Nested<Tensor>, call: Call): Nested<Tensor> {
    const { function: compute, arguments: extra } = this.config;
    // Hidden from op functions such as `tl.square`, which refuse options that they lack.
    const hidden = { training: { value: call.training }, mask: { value: call.mask } };
    return compute(inputs as never, Object.defineProperties({ ...extra }, hidden) as Call);
  }

  override computeMask(inputs: Nested<Tensor>, { mask }: Call): Mask {
    return this.config.mask?.(inputs as never, mask);
  }

  override getConfig(): StoredConfig {
    throw notInKeras3(this, 'calls a JavaScript function');
  }
}

/** A {@link Lambda} layer. */
export const lambda = factory(Lambda, 'function');
