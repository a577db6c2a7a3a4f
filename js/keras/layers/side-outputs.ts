// The layers in which Keras 2 records a model's `add_loss` and `add_metric`. Only files name them.

import type { Tensor } from '../../values/tensor.js';
import { Layer } from '../engine/layer.js';

export class AddLoss extends Layer {
  static override readonly className = 'AddLoss';
  static override readonly defaults = { unconditional: false };

  override get castsInputs(): boolean {
    return false;
  }

  call(x: Tensor): Tensor {
    this.addLoss(x);
    return x;
  }
}

/** `fit` does not report it. */
export class AddMetric extends Layer {
  static override readonly className = 'AddMetric';
  static override readonly defaults = { aggregation: null, metricName: null };

  call(x: Tensor): Tensor {
    return x;
  }
}
