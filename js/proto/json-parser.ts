// Reads a message from JSON, in the forms that TensorFlow.js converters have written. The library's
// own reader refuses some of those, and would add 9 KB to a page's download.

import { create, ScalarType, type DescField, type DescMessage } from '@bufbuild/protobuf';
import { base64Decode } from '@bufbuild/protobuf/wire';

import { describeValue, invalidArgument } from '../base/errors.js';
import { schemaOf, type MessageName, type Messages } from './schema.js';

// A deeper message would overflow the stack. It is the limit of protobuf's own readers.
const MAX_DEPTH = 100;
const UNSIGNED = [ScalarType.UINT32, ScalarType.FIXED32, ScalarType.UINT64, ScalarType.FIXED64];
const WIDE = [ScalarType.INT64, ScalarType.UINT64, ScalarType.FIXED64];

const isObject = (json: unknown): json is Record<string, unknown> =>
  typeof json === 'object' && json !== null && !Array.isArray(json);

const isByte = (item: unknown) => typeof item === 'number' && (item & 0xff) === item;

/** A number, or one in quotes. */
function readReal(json: unknown): number | undefined {
  if (!/^(number|bigint|string)$/.test(typeof json) || !/^\S+$/.test(`${json}`)) return undefined;
  return Number.isNaN(Number(json)) && `${json}` !== 'NaN' ? undefined : Number(json);
}

function readInteger(json: unknown, type: ScalarType): number | bigint | undefined {
  const real = readReal(json);
  if (!Number.isInteger(real)) return undefined;
  const value = BigInt(/^-?\d+$/.test(`${json}`) ? (json as string) : real!);
  const isWide = WIDE.includes(type);
  const wrapped = BigInt[UNSIGNED.includes(type) ? 'asUintN' : 'asIntN'](isWide ? 64 : 32, value);
  if (wrapped !== value) return undefined;
  return isWide ? value : Number(value);
}

/** `undefined` if the JSON is not of that type. */
function readScalar(json: unknown, type: ScalarType): unknown {
  switch (type) {
    case ScalarType.STRING:
      return typeof json === 'string' ? json : undefined;
    case ScalarType.BOOL:
      return typeof json === 'boolean' ? json : undefined;
    case ScalarType.BYTES:
      if (typeof json === 'string') return base64Decode(json);
      return Array.isArray(json) && json.every(isByte) ? Uint8Array.from(json) : undefined;
    case ScalarType.FLOAT:
    case ScalarType.DOUBLE:
      return readReal(json);
    default:
      return readInteger(json, type);
  }
}

function refuse(field: DescField, json: unknown): never {
  throw new Error(`the ${field} cannot be ${describeValue(json)}`);
}

/** `undefined` for a name that the enum lacks. */
function readItem(json: unknown, field: DescField, depth: number): unknown {
  if (field.enum && typeof json === 'string') {
    return field.enum.values.find(({ name }) => name === json)?.number;
  }
  const item = field.message
    ? readMessage(json, field.message, depth + 1)
    : readScalar(json, field.scalar ?? ScalarType.INT32);
  return item ?? refuse(field, json);
}

function readField(json: unknown, field: DescField, depth: number): unknown {
  const read = (item: unknown) => readItem(item, field, depth);
  if (field.fieldKind === 'list') {
    if (!Array.isArray(json)) refuse(field, json);
    return json.map(read).filter((item) => item !== undefined);
  }
  if (field.fieldKind !== 'map') return read(json);
  if (!isObject(json)) refuse(field, json);
  const keyOf = (key: string) => readScalar(key, field.mapKey) ?? refuse(field, key);
  return Object.fromEntries(Object.entries(json).map(([key, item]) => [keyOf(key), read(item)]));
}

function readMessage(json: unknown, schema: DescMessage, depth: number): object | undefined {
  if (!isObject(json)) return undefined;
  if (depth > MAX_DEPTH) throw new Error(`its messages are nested over ${MAX_DEPTH} deep`);
  const message: Record<string, unknown> = create(schema);
  for (const [key, given] of Object.entries(json)) {
    const field = schema.fields.find(({ name, jsonName }) => key === jsonName || key === name);
    const value = field && given !== null ? readField(given, field, depth) : undefined;
    if (!field || value === undefined) continue;
    const { oneof, localName } = field;
    if (oneof && (message[oneof.localName] as { case?: string }).case) {
      throw new Error(`the ${oneof} is set twice`);
    }
    message[oneof?.localName ?? localName] = oneof ? { case: localName, value } : value;
  }
  return message;
}

/** `json` is parsed already. Unknown fields are passed over. */
export function messageFromJson<Name extends MessageName>(
  name: Name,
  json: unknown,
): Messages[Name] {
  try {
    const message = readMessage(json, schemaOf(name), 1);
    if (message) return message as Messages[Name];
    throw new Error(`it must be an object, but is ${describeValue(json)}`);
  } catch (cause) {
    throw invalidArgument(`Cannot parse the ${name}: ${(cause as Error).message}`, { cause });
  }
}
