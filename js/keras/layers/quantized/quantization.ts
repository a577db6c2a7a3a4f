// How a layer is quantized, and how Keras's files say so.

import { describeValue, OpError } from '../../../base/errors.js';
import { isSerialized, type Serialized, type StoredConfig } from '../../engine/config.js';
import { quantizationModeOf, withPlainKernel, without } from '../stored-settings.js';

export interface Quantization {
  /** What is added to a row's greatest magnitude. With `null`, only the weights are quantized. */
  readonly epsilon: number | null;
}

export const TOP_LEVEL = 127;
export const EPSILON = 1e-7;
export const USUAL_QUANTIZATION: Quantization = { epsilon: EPSILON };

/** The policy that a quantized one was made from, and how it is quantized. */
export function splitPolicy(dtype: unknown): [source: unknown, Quantization?] {
  if (Array.isArray(dtype)) return dtype as [unknown, Quantization];
  const source = typeof dtype === 'string' && /^int8_from_(.+)/.exec(dtype)?.[1];
  return source ? [source, USUAL_QUANTIZATION] : [dtype];
}

function quantizationIn(config: unknown, layerName: unknown): Quantization {
  if (!isSerialized(config)) return USUAL_QUANTIZATION;
  const quantizer = config.config.activation_quantizer;
  if (quantizer === null) return { epsilon: null };
  if (isSerialized(quantizer) && quantizer.class_name === 'AbsMaxQuantizer') {
    const { value_range: range, epsilon, output_dtype: dtype } = quantizer.config;
    const isUsual = String(range) === String([-TOP_LEVEL, TOP_LEVEL]) && dtype === 'int8';
    if (isUsual && typeof epsilon === 'number') return { epsilon };
  }
  throw new OpError(
    'UNIMPLEMENTED',
    `The layer '${layerName}' has the activation quantizer ${describeValue(quantizer)}. Only an ` +
      'AbsMaxQuantizer to int8 with the range [-127, 127] is supported, or none',
  );
}

/** A file's settings, with all that they say of int8 as a `dtype` that `splitPolicy` takes. */
export function withQuantizationInPolicy(settings: StoredConfig): StoredConfig {
  const { name, dtype, quantizationConfig } = settings;
  const rest = without(settings, 'quantizationConfig');
  if (quantizationModeOf(dtype) !== 'int8') return withPlainKernel(rest);
  const [source] = splitPolicy(
    isSerialized(dtype) ? (dtype.config.source_name ?? dtype.config.name) : dtype,
  );
  const plain = withPlainKernel({ ...rest, dtype: source });
  return { ...plain, dtype: [source, quantizationIn(quantizationConfig, name)] };
}

const stored = (module: string, name: string, config: StoredConfig): Serialized => ({
  module: `keras.${module}`,
  class_name: name,
  config,
  registered_name: null,
});

/** The settings with which Keras makes a layer that is quantized so. */
export function storedQuantization({ epsilon }: Quantization, source: string): StoredConfig {
  const dtype = `int8_from_${source}`;
  // The older versions do not know `quantization_config`.
  if (epsilon === EPSILON) return { dtype };
  const settings = { value_range: [-TOP_LEVEL, TOP_LEVEL], epsilon, output_dtype: 'int8' };
  const config = {
    weight_quantizer: null,
    activation_quantizer:
      epsilon === null ? null : stored('quantizers', 'AbsMaxQuantizer', settings),
  };
  return { dtype, quantization_config: stored('quantizers', 'Int8QuantizationConfig', config) };
}

/** The policy with which Keras makes a layer whose inner layers of those names are int8. */
export function storedPolicyMap(
  outer: string,
  inner: readonly string[],
  source: string,
): Serialized {
  const policy = stored('dtype_policies', 'QuantizedDTypePolicy', {
    mode: 'int8',
    source_name: source,
  });
  const paths = `(.*/)?${outer.replace(/\W/g, (sign) => (sign > '~' ? sign : `\\${sign}`))}/(${inner.join('|')})`;
  return stored('dtype_policies', 'DTypePolicyMap', {
    default_policy: source,
    policy_map: { [paths]: policy },
  });
}

/** Leaves the usual policy of such a map. The weights show which inner layers are quantized. */
export function withoutPolicyMap(settings: StoredConfig): StoredConfig {
  const { dtype } = settings;
  if (!isSerialized(dtype) || dtype.class_name !== 'DTypePolicyMap') return settings;
  const policies = Object.values(Object(dtype.config.policy_map));
  if (policies.some((policy) => quantizationModeOf(policy) !== 'int8')) return settings;
  return { ...settings, dtype: dtype.config.default_policy };
}
