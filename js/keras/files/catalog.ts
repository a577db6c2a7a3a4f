// What the names in a file stand for: our own layers and activations, or the caller's.

import { describeValue, invalidArgument, OpError } from '../../base/errors.js';
import { camelCase, isSerialized, snakeCase, type Serialized } from '../engine/config.js';
import type { LayerClass } from '../engine/layer.js';
import * as applications from '../layers/applications.js';
import { builtInClasses, isLayerClass } from '../layers/classes.js';
import { isOperation, unknownOperation } from '../layers/operations/index.js';
import { activationName as builtInActivation } from '../parts/activation-names.js';
import type { CustomFunction } from './function-layer.js';
import type { StoredLayer } from './stored-json.js';

const CLASSES = new Map(builtInClasses().map((type) => [type.className, type]));

// As some versions of TensorFlow wrote them.
const FORMER_NAMES =
  /^(?:Sync|Unified)(\w+)$|^(BatchNormalization)V\d$|^Custom>(CustomScaleLayer)$/;

// What a FeatureSpace leaves in a model, beside ordinary preprocessing layers.
const FEATURE_SPACE_PARTS = new Map([
  ['TFDConcat', 'Concatenate'],
  ['TFDIdentity', 'Identity'],
]);

/** `undefined` if it is the user's own, even under the name of one of Keras's. */
function kerasClassName({ class_name, module, registered_name }: Serialized): string | undefined {
  const isKeras = module ? /^(tf_keras|keras|tensorflow)(\.|$)/.test(module) : !registered_name;
  return isKeras
    ? (FEATURE_SPACE_PARTS.get(class_name) ?? class_name.replace(FORMER_NAMES, '$1$2$3'))
    : undefined;
}

export function builtInClass(stored: Serialized): LayerClass | undefined {
  if (stored.class_name === 'Lambda') return undefined;
  const type = CLASSES.get(kerasClassName(stored) ?? '');
  if (!type || !Object.hasOwn(applications, type.className!)) return type;
  // Many users have classes of these names, which an `.h5` file tells apart only by their settings.
  return Object.keys(type.defaults!).every((key) => snakeCase(key) in Object(stored.config))
    ? type
    : undefined;
}

export function networkKind(stored: Serialized): 'sequential' | 'functional' | undefined {
  if (stored.class_name === 'Sequential') return 'sequential';
  const isGraph = /^(Functional|Model)$/.test(stored.class_name) && stored.config?.input_layers;
  return isGraph ? 'functional' : undefined;
}

/** Before Keras 2.2.3, a sequential model's settings were only the list. */
export function layersOf({ config }: Serialized): StoredLayer[] {
  const entries: unknown = Array.isArray(config) ? config : config?.layers;
  if (Array.isArray(entries) && entries.every((each) => isSerialized(each) && each.config)) {
    return entries;
  }
  throw invalidArgument(
    "A model's layers must be a list of objects with a class_name and a config",
  );
}

const isFunction = ({ class_name }: Serialized) => /^(function|__lambda__)$/.test(class_name);

export const isActivationSetting = (key: string) => /activation$/i.test(key);

/** Whether the setting `key`, or an item of it, is a layer. */
export function isInnerLayer(key: string, value: unknown): value is StoredLayer {
  if (!isSerialized(value) || isFunction(value)) return false;
  if (isActivationSetting(key) && builtInActivation(value)) return false;
  if (/^(layer|backwardLayer|cells?)$/.test(key) || isActivationSetting(key)) return true;
  // An initializer is also named Identity.
  return !/initializer$/i.test(key) && Boolean(builtInClass(value) ?? networkKind(value));
}

/** The names by which a class or a function may be supplied, the most specific first. */
function namesOf(stored: unknown): string[] {
  if (!isSerialized(stored))
    return typeof stored === 'string' ? namesOf({ class_name: stored }) : [];
  const { class_name: className, registered_name: registered, config } = stored;
  const given: unknown[] = className === 'function' ? [config] : [registered, className];
  const names = given.filter((name) => typeof name === 'string');
  return [...names, ...names.map((name) => name.replace(/.*>/s, ''))];
}

function namesOfLayer(stored: Serialized): string[] {
  if (stored.class_name !== 'Lambda') return namesOf(stored);
  const { name, function: code, function_type: kind } = stored.config;
  const isNamed = isSerialized(code) ? code.class_name === 'function' : kind === 'function';
  return [String(name), ...(isNamed ? namesOf(code) : [])];
}

/** The name of an activation, whether it is written as text or as an object. */
export const activationName = (stored: unknown): unknown =>
  builtInActivation(stored) ??
  (isSerialized(stored) && stored.class_name === 'function' ? stored.config : stored);

export class Catalog {
  constructor(private readonly customObjects: Readonly<Record<string, unknown>>) {}

  customLayer(stored: Serialized): LayerClass | CustomFunction | undefined {
    return this.#find(namesOfLayer(stored));
  }

  /** An activation, a regularizer and the like. A Python lambda goes by its layer's name. */
  customFunction(stored: unknown, layerName: unknown): CustomFunction | undefined {
    const isLambda = isSerialized(stored) && stored.class_name === '__lambda__';
    const names = isLambda ? [String(layerName)] : namesOf(stored);
    const found = this.#find(names);
    if (!isLayerClass(found)) return found;
    throw invalidArgument(`customObjects['${names[0]}'] must be a function, but is a class`);
  }

  /** Throws the whole list of what the model names, and neither we nor the caller have. */
  requireAll(model: Serialized): void {
    if (!networkKind(model)) {
      throw new OpError(
        'UNIMPLEMENTED',
        `It holds a subclassed model or a lone layer, '${model.class_name}', whose computation is ` +
          "Python code. In Python, call model.export('folder'), and load that folder",
      );
    }
    const missing = new Map(this.#missingIn(model));
    if (missing.size === 0) return;
    const list = [...missing].map(([name, what]) => `\n  '${name}' (${what})`).join('');
    throw new OpError(
      'UNIMPLEMENTED',
      `The model needs code that is not built in, and code in a file is never run:${list}\n` +
        'Supply each under that name in the option customObjects, as a function of tensors or a ' +
        "class that extends tl.keras.Layer. Or, in Python, call model.export('folder'), and load that",
    );
  }

  *#missingIn(stored: Serialized): Generator<[name: string, what: string]> {
    if (networkKind(stored)) {
      for (const entry of layersOf(stored)) yield* this.#missingIn(entry);
      return;
    }
    const custom = this.customLayer(stored);
    if (custom && !isLayerClass(custom)) return;
    if (!custom && isOperation(stored)) {
      const name = unknownOperation(stored);
      if (name !== undefined && !this.customOperation(name)) yield [name, 'an op'];
      return;
    }
    const isBuiltIn = !custom && builtInClass(stored);
    if (!custom && !isBuiltIn) {
      const [name, functionName] = namesOfLayer(stored);
      const calls = functionName ? ` that calls '${functionName}'` : '';
      yield [name, stored.class_name === 'Lambda' ? `a Lambda layer${calls}` : 'a layer'];
    }
    for (const [key, setting] of Object.entries(stored.config ?? {})) {
      for (const value of [setting].flat()) {
        if (isInnerLayer(camelCase(key), value)) yield* this.#missingIn(value);
        else if (isBuiltIn && isActivationSetting(key) && value) {
          const { name } = stored.config;
          if (this.customFunction(value, name) || builtInActivation(value)) continue;
          const own = activationName(value);
          yield typeof own === 'string' ? [own, 'an activation'] : [`${name}`, 'its activation'];
        } else if (isBuiltIn && /^(standardize|split)$/.test(key) && isSerialized(value)) {
          const { name } = stored.config;
          if (this.customFunction(value, name)) continue;
          yield value.class_name === '__lambda__'
            ? [`${name}`, `its ${key}`]
            : [namesOf(value)[0], `a function to ${key} text`];
        }
      }
    }
  }

  /** For an op that we lack, by the name that `unknownOperation` gives. */
  customOperation(name: string): LayerClass | CustomFunction | undefined {
    return this.#find([name]);
  }

  #find(names: readonly string[]): LayerClass | CustomFunction | undefined {
    const name = names.find((each) => Object.hasOwn(this.customObjects, each));
    if (name === undefined) return undefined;
    const found = this.customObjects[name];
    const isCallable = typeof found === 'function' && !/^class\b/.test(String(found));
    if (isCallable || isLayerClass(found)) return found as LayerClass | CustomFunction;
    throw invalidArgument(
      `customObjects['${name}'] must be a function or a class that extends tl.keras.Layer, ` +
        `but is ${typeof found === 'function' ? 'another class' : describeValue(found)}`,
    );
  }
}
