// Settings as Keras stores them, in snake case, and as JavaScript gives them, in camel case.

import type { DType } from '../../base/dtype.js';
import type { Tensor } from '../../values/tensor.js';
import { describeValue, invalidArgument } from '../../base/errors.js';
import { isPlainObject } from '../../trace/nest.js';

/** Settings as a file has them. */
export type StoredConfig = Record<string, unknown>;

/** An object as a file has it. */
export interface Serialized {
  class_name: string;
  config: StoredConfig;
  module?: string | null;
  registered_name?: string | null;
}

/** A weight in a file. */
export interface StoredArray {
  readonly shape: readonly number[];
  /** Whether it is known to be stored as int8. */
  readonly isInt8?: boolean;
  /** A new tensor. */
  read(dtype: DType): Tensor;
}

/** What a `.keras` file has for one layer. */
export interface StoredExtras {
  asset(name: string): Uint8Array | undefined;
  /** Of its group `vars`. */
  array(name: string): StoredArray | undefined;
}

/** Whose rules a file follows, where Keras 3's, Keras 2's and TensorFlow.js's differ. */
export type Dialect = 'keras3' | 'keras2' | 'tfjs';

export const isSerialized = (value: unknown): value is Serialized =>
  isPlainObject(value) && typeof value.class_name === 'string';

export const camelCase = (key: string) =>
  key.replace(/(?<=[a-z\d])_([a-z])/g, (_, letter: string) => letter.toUpperCase());

export const snakeCase = (key: string) =>
  key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** What Keras makes of a class's name for an instance: `conv2d_transpose`, `p_re_lu`. */
export const instanceName = (className: string) =>
  className
    .replace(/\W+/g, '')
    .replace(/(.)([A-Z][a-z]+)/g, '$1_$2')
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase();

export function mapKeys(object: object, rename: (key: string) => string): StoredConfig {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [rename(key), value]));
}

/** A setting as Keras 3 stores it. Layers and their parts say how through `serialize()`. */
export function serializeValue(value: unknown, what: string): unknown {
  if (value === undefined || value === null) return null;
  if (Array.isArray(value)) return value.map((item) => serializeValue(item, what));
  if (typeof value !== 'object' && typeof value !== 'function') return value;
  if ('serialize' in value && typeof value.serialize === 'function') return value.serialize();
  if (!isPlainObject(value)) {
    throw invalidArgument(`${what} is ${describeValue(value)}, which a Keras file cannot hold`);
  }
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, serializeValue(item, what)]),
  );
}
