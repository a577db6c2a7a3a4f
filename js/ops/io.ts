// `tl.io`: `tf.train.Example` records, which many served models take as their input, and .npy files.

import { applyOp, type NameOption, type Operand } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { toTensor } from '../values/operand.js';
import { createMessage, encodeMessage } from '../proto/codec.js';
import type { MessageInitShape } from '@bufbuild/protobuf';
import type { FeatureSchema } from '../generated/messages.js';
import type { Tensor } from '../values/tensor.js';
import { needsFloat64 } from '../base/whole-numbers.js';
import { checkOptions } from '../base/options.js';
import { nameOption } from './arguments.js';

export { decodeNpy, encodeNpy } from './npy.js';

/** A number is stored as `float32`, a bigint as `int64`, and a `Uint8Array` as one string. */
export type FeatureValue = number | bigint | string | Uint8Array;

/** How `parseExample` reads a feature. */
export interface FeatureSpec {
  dtype: 'float32' | 'int64' | 'string';
  /** In one record. By default a scalar. A first size of `null` pads to the longest record. */
  shape?: readonly (number | null)[];
  /** For a record that lacks the feature, or to pad with. Without it, the feature is required. */
  defaultValue?: Operand;
}

const isBytes = (value: unknown) => Object.prototype.toString.call(value) === '[object Uint8Array]';

function toFeature(key: string, given: unknown): MessageInitShape<typeof FeatureSchema> {
  const isList = Array.isArray(given) || (ArrayBuffer.isView(given) && !isBytes(given));
  const value = isList ? Array.from(given as ArrayLike<unknown>) : [given];
  if (value.length === 0) return {};
  if (value.every((each) => typeof each === 'number')) {
    const whole = value.find(needsFloat64);
    if (whole !== undefined) {
      throw invalidArgument(
        `The feature '${key}' would round ${whole} to a float32. Give ${whole}n for an int64, ` +
          `or Math.fround(${whole}) for a float`,
      );
    }
    return { kind: { case: 'floatList', value: { value } } };
  }
  const isInt64 = (each: unknown): each is bigint =>
    typeof each === 'bigint' && BigInt.asIntN(64, each) === each;
  if (value.every(isInt64)) return { kind: { case: 'int64List', value: { value } } };
  if (value.every((each) => typeof each === 'string' || isBytes(each))) {
    const bytes = value.map((each) =>
      typeof each === 'string' ? new TextEncoder().encode(each) : (each as Uint8Array),
    );
    return { kind: { case: 'bytesList', value: { value: bytes } } };
  }
  throw invalidArgument(
    `The feature '${key}' must be all numbers, all 64-bit bigints or all strings, but is ${describeValue(given)}`,
  );
}

/**
 * One serialized `tf.train.Example`, to feed as an element of a string tensor.
 *
 * @example
 * const record = tl.io.encodeExample({ city: 'Oslo', fare: 12.5, stops: [3n, 8n] });
 * model.run({ examples: [record] });
 */
export function encodeExample(
  features: Readonly<Record<string, FeatureValue | ArrayLike<FeatureValue>>>,
): Uint8Array {
  const feature = Object.fromEntries(
    Object.entries(features).map(([key, value]) => [key, toFeature(key, value)]),
  );
  return encodeMessage('Example', createMessage('Example', { features: { feature } }));
}

function defaultOf(key: string, spec: FeatureSpec): Tensor {
  checkOptions(`The feature '${key}'`, spec, 'dtype', 'shape', 'defaultValue');
  const padding = spec.dtype === 'string' ? '' : 0;
  const value = spec.defaultValue ?? (spec.shape?.[0] === null ? padding : []);
  return toTensor(value, spec.dtype, `The default of '${key}'`);
}

/** A dense tensor for each feature of a vector of serialized Examples, with a row for each. */
export function parseExample<Key extends string>(
  serialized: Operand,
  features: Readonly<Record<Key, FeatureSpec>>,
  options?: NameOption,
): Record<Key, Tensor> {
  const name = nameOption('io.parseExample', options);
  const specs = Object.entries<FeatureSpec>(features);
  const attrs = {
    num_sparse: 0,
    sparse_types: [],
    ragged_value_types: [],
    ragged_split_types: [],
    dense_shapes: specs.map(([, { shape = [] }]) => shape),
  };
  return tidy(() => {
    const defaults = specs.map(([key, spec]) => defaultOf(key, spec));
    const inputs = [serialized, [], [], Object.keys(features), [], defaults];
    const outputs = applyOp('ParseExampleV2', inputs, attrs, name);
    return Object.fromEntries(specs.map(([key], i) => [key, outputs[i]])) as Record<Key, Tensor>;
  });
}
