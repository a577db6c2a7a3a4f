// Reads and checks the kinds of setting that preprocessing layers share.

import { invalidArgument } from '../../../base/errors.js';
import { isSerialized, type StoredConfig } from '../../engine/config.js';

/** A number, or nested arrays of them. */
export type Numbers = number | readonly Numbers[];

/** A file may hold a setting's arrays, tensors and bytes as objects, at any depth. */
export function withPlainArrays(settings: StoredConfig): StoredConfig {
  const plain = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(plain);
    const isWrapped = isSerialized(value) && /^__(numpy|tensor|bytes)__$/.test(value.class_name);
    return isWrapped ? plain(value.config.value) : value;
  };
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, plain(value)]));
}

// Far beyond any model's, and small enough to make a list of.
const MAX_LISTED = 2 ** 24;

export function requireListable(name: string, count: number): void {
  if (count > MAX_LISTED)
    throw invalidArgument(`${name} must be at most ${MAX_LISTED}, but is ${count}`);
}

/** The sizes of nested arrays, going by their first items. */
export const shapeOfNumbers = (value: Numbers): number[] =>
  Array.isArray(value) ? [value.length, ...shapeOfNumbers(value[0])] : [];
