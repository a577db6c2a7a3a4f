// JSON as Python writes it, and the models in it.

import { invalidArgument, type OpError } from '../../base/errors.js';
import { parseModelJson } from '../../model/load/model-json.js';
import { isPlainObject } from '../../trace/nest.js';
import { isSerialized, type Dialect, type Serialized } from '../engine/config.js';
import type { Dims } from '../engine/nested.js';

/** A layer or a model as a file has it. */
export interface StoredLayer extends Serialized {
  /** In a functional model, what calls refer to it by. */
  name?: string;
  inbound_nodes?: unknown[];
  build_config?: { input_shape?: Dims };
  compile_config?: unknown;
  shared_object_id?: number;
}

const STRING_OR_ODD_NUMBER =
  /"[^"\\]*(?:\\.[^"\\]*)*"?|Infinity|NaN|(?<![\d.])-?\d{16,20}(?![\d.e])/gs;
// Marks a string that stands for a number.
const NUMBER = '\0number ';

function spell(token: string): string {
  if (token.startsWith('"') || Number.isSafeInteger(Number(token))) return token;
  return token === 'Infinity' ? '1e999' : JSON.stringify(NUMBER + token);
}

function reviveNumber(_: string, item: unknown): unknown {
  if (typeof item !== 'string' || !item.startsWith(NUMBER)) return item;
  const text = item.slice(NUMBER.length);
  return /^-?\d+$/.test(text) ? BigInt(text) : NaN;
}

/** Python writes `NaN` and `Infinity` as they are, and a token of 64 bits with all its digits. */
export function parseJson(text: string): unknown {
  const isStandard = !/Infinity|NaN|[^\d.]\d{16}/.test(text);
  const standard = isStandard ? text : text.replace(STRING_OR_ODD_NUMBER, spell);
  try {
    return JSON.parse(standard, isStandard ? undefined : reviveNumber);
  } catch {
    // It fails too, and says where.
    return parseModelJson(standard);
  }
}

export function requireModel(stored: unknown): StoredLayer {
  if (isSerialized(stored) && typeof stored.config === 'object' && stored.config) return stored;
  throw invalidArgument("The model's configuration has no class_name and config");
}

/** A file that does not give its version shows it by how it writes its inputs. */
export function dialectOf(version: unknown, configText: string): Dialect {
  const major = parseInt(String(version));
  return major >= 3 || (isNaN(major) && configText.includes('"batch_shape"')) ? 'keras3' : 'keras2';
}

export function mapItems(value: unknown, map: (item: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => map(item));
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, map(item)]));
}

/** The items of a tuple or a shape that is written as an object. */
export function itemsOf(value: unknown): unknown[] | undefined {
  if (!isSerialized(value) || !/^(__tuple__|TensorShape)$/.test(value.class_name)) return undefined;
  return value.config?.value ?? Object(value).items;
}

export const withPlainTuples = (value: unknown): unknown =>
  mapItems(itemsOf(value) ?? value, withPlainTuples);

/** Equal settings give equal text. */
export const asText = (value: unknown): string | undefined =>
  JSON.stringify(value, (key, item) => {
    if (key === 'shared_object_id') return undefined;
    return typeof item === 'bigint' ? `${item}` : item;
  });

export function unsupportedSetting(where: string, key: string, value: unknown): OpError {
  const text = asText(value)?.slice(0, 200);
  return invalidArgument(`${where} has ${key} = ${text}, which is not supported`);
}
