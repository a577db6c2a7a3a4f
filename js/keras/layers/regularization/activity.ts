import { requireSettings } from '../../../base/settings.js';
import { identity } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { StoredConfig } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import { Layer, type LayerOptions } from '../../engine/layer.js';
import { without } from '../stored-settings.js';

/** The settings of an {@link ActivityRegularization} layer. */
export interface ActivityRegularizationConfig {
  l1: number;
  l2: number;
}

/** Gives what it is given, and adds `l1 · Σ|x| + l2 · Σx²` to the loss. */
export class ActivityRegularization extends Layer<ActivityRegularizationConfig> {
  static override readonly className = 'ActivityRegularization';
  static override readonly defaults = { l1: 0, l2: 0 };
  override supportsMasking = true;

  constructor(options: LayerOptions & Partial<ActivityRegularizationConfig> = {}) {
    const config = { l1: options?.l1 ?? 0, l2: options?.l2 ?? 0 };
    requireSettings('at least 0', config);
    super({ ...options, activityRegularizer: { class_name: 'L1L2', config } });
  }

  call(x: Tensor): Tensor {
    return identity(x);
  }

  override getConfig(): StoredConfig {
    return without(super.getConfig(), 'activity_regularizer');
  }
}

/** An {@link ActivityRegularization} layer. */
export const activityRegularization = factory(ActivityRegularization);
