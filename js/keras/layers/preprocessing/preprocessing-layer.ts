import { OpError } from '../../../base/errors.js';
import type { Dialect, StoredConfig } from '../../engine/config.js';
import { Layer } from '../../engine/layer.js';
import { withPlainArrays } from './settings.js';

/** A layer that prepares data for the rest of a model. */
export abstract class PreprocessingLayer<Config extends object> extends Layer<Config> {
  /** @internal */
  static override upgrade(settings: StoredConfig, _dialect: Dialect): StoredConfig {
    return withPlainArrays(settings);
  }

  /** @internal */
  protected refuseAdapting(reason: string): never {
    throw new OpError(
      'FAILED_PRECONDITION',
      `The layer '${this.name}' cannot be adapted, ${reason}`,
    );
  }
}
