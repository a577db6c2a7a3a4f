// tf.train.Example records, from JSON and from what a model's graph says of their features.

import { parse } from 'lossless-json';
import * as tl from 'tensorloom';

import { elementsFromJson } from '../../../js/base/json-elements.js';
import { usersOf, type Node } from '../graph/outline.js';
import { sizeOf } from '../values/value.js';
import type { Features, Port } from './feed.js';
import { literal, Recipe } from './recipe.js';

const PASSES_RECORDS = /^(Identity|Reshape|ExpandDims|Squeeze|EnsureShape)$/;
const PARSES_RECORDS = /^Parse(Single)?Example(V2)?$/;

function keysIn(node: Node): string[] {
  const { op, type, inputs } = node;
  if (type === 'Identity') return keysIn(inputs[0].from);
  if (type !== 'Const') return [];
  using value = op.attr('value') as tl.Tensor;
  return value.dtype === 'string' ? value.data<string[]>() : [];
}

/** A parser's keys and dtypes come in the order sparse, dense, ragged. */
function featuresOfParser({ op, type, inputs }: Node): Features {
  const list = <T>(attr: string) => op.attr(attr) as T[];
  const sparse = list<tl.DType>('sparse_types');
  const ragged = type === 'ParseExampleV2' ? list<tl.DType>('ragged_value_types') : [];
  const dense = list<tl.DType>('Tdense');
  const dtypes = [...sparse, ...dense, ...ragged];
  const keys =
    type === 'ParseSingleExample'
      ? [...list<string>('sparse_keys'), ...list<string>('dense_keys')]
      : inputs.slice(2, op.inputs.length - dense.length).flatMap(({ from }) => keysIn(from));
  if (keys.length !== dtypes.length) return new Map();
  const shapes = list<(number | null)[] | null>('dense_shapes');
  const lengthAt = (at: number) => sizeOf(shapes[at - sparse.length]?.map((n) => n ?? 1) ?? []);
  return new Map(keys.map((key, at) => [key, { dtype: dtypes[at], length: lengthAt(at) }]));
}

/** `undefined` unless the model parses that input as records. */
export function featuresOf(input: Node): Features | undefined {
  const users = usersOf(input, ({ type }) => PASSES_RECORDS.test(type));
  const parsers = [...users].filter(({ type }) => PARSES_RECORDS.test(type));
  if (parsers.length === 0) return undefined;
  return new Map(parsers.flatMap((parser) => [...featuresOfParser(parser)]));
}

export function suggestExample(features: Features = new Map()): string {
  const lines = Array.from(features, ([key, { dtype, length }]) => {
    const value = dtype === 'string' ? '""' : dtype === 'int64' ? '1' : '1.0';
    const values = length === 1 ? value : `[${Array(length).fill(value).join(', ')}]`;
    return `  ${JSON.stringify(key)}: ${values}`;
  });
  return `{\n${lines.join(',\n') || '  "name": "Ada", "age": 36, "height": 1.65'}\n}`;
}

/** Without a dtype from the model, a number with a point or an exponent is a float. */
function toFeature(key: string, given: unknown, declared?: tl.DType): tl.io.FeatureValue[] {
  const items = [given].flat(Infinity);
  const holds = (type: string) => items.some((item) => typeof item === type);
  const dtype = declared ?? (holds('number') ? 'float32' : holds('bigint') ? 'int64' : 'string');
  return items.map((item) => {
    const isNumber = typeof item === 'number' || typeof item === 'bigint';
    if (dtype === 'float32' && isNumber) return Math.fround(Number(item));
    if (dtype === 'int64' && (typeof item === 'bigint' || Number.isSafeInteger(item)))
      return BigInt(item as number);
    const text = elementsFromJson(item, 'string');
    if (dtype === 'string' && (typeof text === 'string' || text instanceof Uint8Array)) return text;
    throw new Error(`The feature “${key}” takes ${dtype} values, but has ${literal(item)}.`);
  });
}

function parseRecords(text: string): object[] {
  const advice = 'Write a record as a JSON object of features, or several in an array.';
  let records;
  try {
    records = [parse(text, null, (digits) => (/[.e]/i.test(digits) ? Number : BigInt)(digits))];
  } catch (cause) {
    throw new Error(`${advice} ${(cause as Error).message}`, { cause });
  }
  const isRecord = (item: unknown): item is object => item?.constructor === Object;
  records = records.flat();
  if (records.every(isRecord)) return records;
  throw new Error(advice);
}

export function exampleRecipe(text: string, { features }: Port): Recipe {
  const records = parseRecords(text).map((record) =>
    Object.fromEntries(
      Object.entries(record).map(([key, given]) => [
        key,
        toFeature(key, given, features?.get(key)?.dtype),
      ]),
    ),
  );
  const encoded = records.map((record) => `  tl.io.encodeExample(${literal(record)}),\n`);
  const recipe = new Recipe(
    `tl.Tensor.fromBytes([\n${encoded.join('')}], { dtype: "string" })`,
    tl.Tensor.fromBytes(records.map(tl.io.encodeExample), { dtype: 'string' }),
  );
  const unread = [...new Set(records.flatMap(Object.keys))].filter((key) => !features?.has(key));
  if (features?.size && unread.length > 0)
    recipe.notes.push(`The model does not read ${unread.map((key) => `“${key}”`).join(', ')}.`);
  return recipe;
}
