// Makes layers from their stored settings.

import { invalidArgument, OpError } from '../../base/errors.js';
import {
  camelCase,
  isSerialized,
  mapKeys,
  type Dialect,
  type Serialized,
  type StoredConfig,
} from '../engine/config.js';
import { InputLayer } from '../engine/input.js';
import { COMMON_OPTIONS, Layer, type LayerClass } from '../engine/layer.js';
import * as layers from '../layers/index.js';
import { isOperation, reviveOperation } from '../layers/operations/index.js';
import { reviveFunctional, reviveSequential } from './revive-network.js';

const CLASSES = new Map(
  (Object.values(layers) as unknown as LayerClass[])
    .filter((each) => Object.prototype.isPrototypeOf.call(Layer, each))
    .map((type) => [type.className, type]),
);

/** The settings under which one layer holds others. */
const HOLDS_LAYERS = /^(layer|backwardLayer|cell|cells|activation)$/;

export class Reviver {
  /** A network's layers in the file's order, by which its weights go. */
  readonly storedOrder = new Map<Layer, Layer[]>();

  constructor(
    readonly dialect: Dialect,
    readonly customObjects: Readonly<Record<string, unknown>>,
  ) {}

  layer(stored: Serialized): Layer {
    const layer = this.#make(stored);
    layer.dialect = this.dialect;
    return layer;
  }

  #make(stored: Serialized): Layer {
    const { class_name: className } = stored;
    if (className === 'Sequential') return reviveSequential(stored, this);
    if (className === 'Functional' || className === 'Model') return reviveFunctional(stored, this);
    if (isOperation(stored)) return reviveOperation(stored, this.dialect);
    const type = CLASSES.get(className);
    if (!type) throw new OpError('UNIMPLEMENTED', `Unknown layer ${className}`);
    return new type(this.#settingsFor(type, stored.config) as never);
  }

  #settingsFor(type: LayerClass, config: StoredConfig): StoredConfig {
    const given = mapKeys(config, camelCase);
    // A sequential model has read it.
    if ((type as unknown) !== InputLayer) delete given.batchInputShape;
    for (const [key, value] of Object.entries(given)) given[key] = this.#setting(key, value);
    const settings = type.upgrade(given, this.dialect);
    for (const [key, value] of Object.entries(settings)) {
      if (COMMON_OPTIONS.includes(key)) settings[key] = value ?? undefined;
      else if (!type.defaults || Object.hasOwn(type.defaults, key)) continue;
      // Later versions of Keras add settings, which are off by default.
      else if (value === null || value === undefined || value === false) delete settings[key];
      else {
        throw invalidArgument(
          `The layer '${config.name}' (${type.className}) has ${key} = ${JSON.stringify(value)}, ` +
            'which is not supported',
        );
      }
    }
    return settings;
  }

  #setting(key: string, value: unknown): unknown {
    // Keras 3 writes a tuple as an object in some places.
    if (isSerialized(value) && value.class_name === '__tuple__') return value.config.value;
    if (/activation$/i.test(key) && value === 'hard_sigmoid' && this.dialect !== 'keras3') {
      return 'legacy_hard_sigmoid';
    }
    if (!HOLDS_LAYERS.test(key)) return value;
    if (Array.isArray(value)) return value.map((each) => this.#setting(key, each));
    return isSerialized(value) ? this.layer(value) : value;
  }
}
