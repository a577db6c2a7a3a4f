// Makes layers from their stored settings.

import type { Tensor } from '../../values/tensor.js';
import {
  camelCase,
  isSerialized,
  mapKeys,
  type Dialect,
  type Serialized,
} from '../engine/config.js';
import { InputLayer } from '../engine/input.js';
import { COMMON_OPTIONS } from '../engine/layer-options.js';
import type { Layer, LayerClass, LayerOptions } from '../engine/layer.js';
import { isLayerClass } from '../layers/classes.js';
import { isOperation, reviveOperation, unknownOperation } from '../layers/operations/index.js';
import { naming } from '../parts/naming.js';
import {
  activationName,
  builtInClass,
  isActivationSetting,
  isInnerLayer,
  networkKind,
  type Catalog,
} from './catalog.js';
import { FunctionLayer, type CustomFunction } from './function-layer.js';
import { reviveFunctional, reviveSequential } from './revive-network.js';
import { asText, unsupportedSetting, withPlainTuples, type StoredLayer } from './stored-json.js';

const camelCased = (config: unknown) => mapKeys(withPlainTuples(config ?? {}) as object, camelCase);

export class Reviver {
  /** A network's layers in the file's order, by which its weights go. */
  readonly storedOrder = new Map<Layer, Layer[]>();
  /** Whether `batchShape` has left out the size of a batch. */
  hasOpenedBatch = false;
  readonly #made: [StoredLayer, Layer][] = [];

  constructor(
    readonly dialect: Dialect,
    private readonly catalog: Catalog,
    private readonly opensBatch: boolean,
  ) {}

  /** The shape to give an input for which the file has `stored`. */
  batchShape<T>(stored: T): T {
    if (!this.opensBatch || !Array.isArray(stored) || !(stored[0] > 0)) return stored;
    this.hasOpenedBatch = true;
    return stored.with(0, null) as T;
  }

  /** It is held until the reviver is disposed. */
  layer(stored: StoredLayer): Layer {
    const shared = this.#madeBefore(stored);
    if (shared) return shared;
    const layer = this.#make(stored);
    layer.dialect = this.dialect;
    this.hold(stored, layer);
    const shape = layer.keepsBuildShape && withPlainTuples(stored.build_config?.input_shape);
    if (Array.isArray(shape)) layer.ensureBuilt(shape);
    return layer;
  }

  /** For a layer that is not finished, and may never be. */
  hold(stored: StoredLayer, layer: Layer): void {
    layer.retain();
    this.#made.push([stored, layer]);
  }

  /** Frees the layers that no model has taken. */
  [Symbol.dispose](): void {
    for (const [, layer] of this.#made.splice(0)) layer.release();
  }

  /**
   * Keras loses the id of the first use, if that is inside a nested model. A `.keras` file, whose
   * entries have modules, still holds the weights only once.
   */
  #madeBefore(stored: StoredLayer): Layer | undefined {
    const { shared_object_id: id, class_name, config } = stored;
    if (id === undefined) return undefined;
    const isCopy = (other: StoredLayer) =>
      'module' in stored && asText(other.config) === asText(config);
    const isSame = (other: StoredLayer) =>
      other.class_name === class_name &&
      other.config.name === config.name &&
      (other.shared_object_id === undefined ? isCopy(other) : other.shared_object_id === id);
    return this.#made.findLast(([other]) => isSame(other))?.[1];
  }

  #make(stored: StoredLayer): Layer {
    const kind = networkKind(stored);
    if (kind) return (kind === 'sequential' ? reviveSequential : reviveFunctional)(stored, this);
    let custom = this.catalog.customLayer(stored);
    if (!custom && isOperation(stored)) {
      const unknown = unknownOperation(stored);
      if (unknown === undefined) return reviveOperation(stored);
      custom = this.catalog.customOperation(unknown);
    }
    if (!custom) return this.#construct(builtInClass(stored)!, stored);
    const layer = isLayerClass(custom) ? this.#construct(custom, stored) : wrap(custom, stored);
    const { class_name, registered_name = class_name } = stored;
    // An `.h5` file names no modules.
    const { module = class_name === 'Lambda' ? 'keras.layers' : null } = stored;
    layer.storedAs = { module, class_name: class_name.replace(/.*>/s, ''), registered_name };
    return layer;
  }

  #construct(type: LayerClass, { class_name: className, config }: Serialized): Layer {
    const given = mapKeys(config, camelCase);
    if ((type as unknown) !== InputLayer) {
      // A sequential model has read these. Some writers give a layer the dtype of its input.
      delete given.batchInputShape;
      const isInputs = this.dialect === 'tfjs' || className === 'Embedding';
      if (isInputs && /^(int32|bool)$/.test(given.dtype as string)) delete given.dtype;
    }
    for (const [key, value] of Object.entries(given)) {
      given[key] = this.#setting(key, value, config.name);
    }
    const settings = type.upgrade(given, this.dialect);
    if ((type as unknown) === InputLayer)
      settings.batchShape = this.batchShape(settings.batchShape);
    const what = `layer '${config.name}' (${className})`;
    for (const [key, value] of Object.entries(settings)) {
      if (COMMON_OPTIONS.includes(key)) settings[key] = value ?? undefined;
      else if (!type.defaults || Object.hasOwn(type.defaults, key)) continue;
      // Later versions of Keras add settings, which are off by default.
      else if (value === null || value === undefined || value === false) delete settings[key];
      else throw unsupportedSetting(`The ${what}`, key, value);
    }
    return naming(`the ${what}`, () => new type(settings as never));
  }

  #setting(key: string, value: unknown, layerName: unknown): unknown {
    if (isInnerLayer(key, value)) return this.layer(value);
    if (Array.isArray(value)) return value.map((each) => this.#setting(key, each, layerName));
    const isActivation = isActivationSetting(key);
    const mayBeCustom =
      isActivation || /(regularizer|constraint)$|^(standardize|split)$/i.test(key);
    const custom = mayBeCustom && this.catalog.customFunction(value, layerName);
    if (custom) {
      const config = isSerialized(value) && typeof value.config === 'object' ? value.config : {};
      const call = (x: Tensor) => custom(x, camelCased(config));
      return Object.assign(call, { serialize: () => value });
    }
    if (!isActivation) return withPlainTuples(value);
    const name = activationName(value);
    return name === 'hard_sigmoid' && this.dialect !== 'keras3' ? 'legacy_hard_sigmoid' : name;
  }
}

function wrap(compute: CustomFunction, stored: StoredLayer): Layer {
  const {
    name = stored.name,
    trainable,
    dtype,
    batchInputShape: _,
    ...own
  } = camelCased(stored.config);
  const options = { name, trainable: trainable !== false, dtype: dtype ?? undefined };
  const settings = stored.class_name === 'Lambda' ? camelCased(own.arguments) : own;
  return new FunctionLayer(options as LayerOptions, compute, settings, stored);
}
