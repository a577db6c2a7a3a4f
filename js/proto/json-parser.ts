// Reads a message from JSON, in the forms that TensorFlow.js converters have written.

import { fromJson, ScalarType, type DescMessage, type JsonValue } from '@bufbuild/protobuf';
import { base64Encode } from '@bufbuild/protobuf/wire';

import { invalidArgument } from '../base/errors.js';
import { schemaOf, type MessageName, type Messages } from './schema.js';

const isObject = (json: unknown): json is Record<string, unknown> =>
  typeof json === 'object' && json !== null && !Array.isArray(json);

const isByte = (item: unknown) => typeof item === 'number' && (item & 0xff) === item;

function mapValues(json: Record<string, unknown>, map: (value: unknown, key: string) => unknown) {
  return Object.fromEntries(Object.entries(json).map(([key, value]) => [key, map(value, key)]));
}

function standardScalar(json: unknown, type: ScalarType | undefined): unknown {
  if (typeof json === 'bigint') return String(json);
  const isByteArray = type === ScalarType.BYTES && Array.isArray(json) && json.every(isByte);
  return isByteArray ? base64Encode(Uint8Array.from(json)) : json;
}

/** Arrays of bytes become base64, and bigints strings. What is malformed is left for the parser. */
function standardMessage(json: unknown, schema: DescMessage): unknown {
  if (!isObject(json)) return json;
  return mapValues(json, (value, key) => {
    const field = schema.fields.find(({ name, jsonName }) => key === jsonName || key === name);
    if (!field) return null;
    const convert = (item: unknown) =>
      field.message ? standardMessage(item, field.message) : standardScalar(item, field.scalar);
    if (field.fieldKind === 'list') return Array.isArray(value) ? value.map(convert) : value;
    if (field.fieldKind === 'map') return isObject(value) ? mapValues(value, convert) : value;
    return convert(value);
  });
}

/** `json` is parsed already. Unknown fields are passed over. */
export function messageFromJson<Name extends MessageName>(
  name: Name,
  json: unknown,
): Messages[Name] {
  const schema = schemaOf(name);
  try {
    const standard = standardMessage(json, schema) as JsonValue;
    return fromJson(schema, standard, { ignoreUnknownFields: true });
  } catch (cause) {
    throw invalidArgument(`Cannot parse the ${name}: ${(cause as Error).message}`, { cause });
  }
}
