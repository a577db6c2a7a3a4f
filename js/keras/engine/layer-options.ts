// The options of a layer, and those of its calls.

import { describeValue, invalidArgument } from '../../base/errors.js';
import { checkOptions } from '../../base/options.js';
import type { Operand } from '../../values/operand.js';
import type { RegularizerOption } from '../parts/regularizers.js';
import type { StoredConfig } from './config.js';
import type { KerasTensor } from './keras-tensor.js';
import type { Mask } from './masks.js';
import type { Dims, Nested } from './nested.js';
import type { PolicyName } from './policy.js';

/** The options that every layer takes. */
export interface LayerOptions {
  name?: string;
  trainable?: boolean;
  /** By default `'float32'`. A mixed policy computes in 16 bits and keeps float32 weights. */
  dtype?: PolicyName | `int8_from_${PolicyName}`;
  /** A penalty on the layer's outputs. */
  activityRegularizer?: RegularizerOption;
  /** For the first layer of a sequential model, in place of an `input`. Without the batch. */
  inputShape?: Readonly<Dims>;
}

/** The options of one call. A layer may take others, such as `initialState`. */
export interface CallOptions {
  /** By default that of the call around it, and otherwise `false`. */
  training?: boolean;
  /** By default, the one that came with the inputs. */
  mask?: Mask | Nested<KerasTensor>;
  [option: string]: unknown;
}

/** What `call` is given. */
export interface Call extends CallOptions {
  training: boolean;
  mask?: Mask;
}

/** A further input of a call, or its options. */
export type CallArgument = Nested<KerasTensor> | Operand | CallOptions;

export const COMMON_OPTIONS = ['name', 'trainable', 'dtype', 'activityRegularizer', 'inputShape'];

/** Checks `options`, and gives those that are the class's own, with its defaults filled in. */
export function settingsOf(
  className: string,
  defaults: object | undefined,
  options: LayerOptions,
): StoredConfig {
  const keys = [...Object.keys(defaults ?? Object(options)), ...COMMON_OPTIONS];
  const { name } = checkOptions(className, options, ...(keys as never[]));
  if (name !== undefined && (typeof name !== 'string' || name === '')) {
    throw invalidArgument(`A layer's name must be text, but is ${describeValue(name)}`);
  }
  const own = Object.entries(options).filter(
    ([key, value]) => value !== undefined && !COMMON_OPTIONS.includes(key),
  );
  const config: StoredConfig = { ...defaults, ...Object.fromEntries(own) };
  const missing = Object.keys(config).filter((key) => config[key] === undefined);
  if (missing.length > 0) throw invalidArgument(`${className} needs ${missing.join(' and ')}`);
  return config;
}
