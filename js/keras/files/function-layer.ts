// A layer of a file for which the caller supplies a plain function.

import { OpError } from '../../base/errors.js';
import type { Tensor } from '../../values/tensor.js';
import type { Serialized, StoredConfig } from '../engine/config.js';
import { Layer, type Call, type LayerOptions } from '../engine/layer.js';
import type { Nested } from '../engine/nested.js';

/** It is given the inputs, and the settings with the options of the call. */
export type CustomFunction = (inputs: Nested<Tensor>, settings: StoredConfig) => Nested<Tensor>;

export class FunctionLayer extends Layer {
  constructor(
    options: LayerOptions,
    private readonly compute: CustomFunction,
    private readonly settings: StoredConfig,
    private readonly stored: Serialized,
  ) {
    super(options);
  }

  call(inputs: Nested<Tensor>, { training, mask, ...options }: Call): Nested<Tensor> {
    // Hidden from op functions such as `tl.square`, which refuse options that they lack.
    const hidden = { training: { value: training }, mask: { value: mask } };
    return this.compute(inputs, Object.defineProperties({ ...this.settings, ...options }, hidden));
  }

  /** The file's own, since the function is still Python's there. */
  override getConfig(): StoredConfig {
    const { name, trainable, className, dialect } = this;
    if (className === 'Lambda' && dialect !== 'keras3') {
      throw new OpError('UNIMPLEMENTED', `Keras 3 cannot read the older Lambda layer '${name}'`);
    }
    return { ...this.stored.config, name, trainable };
  }
}
