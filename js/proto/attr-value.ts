// Converts attribute values between plain JavaScript and AttrValue messages.

import { isMessage } from '@bufbuild/protobuf';
import { dataTypeName, dataTypeNumber } from '../base/dtype.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { createMessage } from './codec.js';
import type {
  AttrValue,
  AttrValue_ListValue,
  NameAttrList,
  TensorProto,
  TensorShapeProto,
} from '../generated/messages.js';

/** The value of a `func` attribute: a library function, and values for its own attributes. */
export interface FunctionAttr {
  readonly name: string;
  readonly attr?: Readonly<Record<string, PlainAttr>>;
}

/**
 * An attribute as JavaScript sees it. A type is a dtype name and a shape is an array, with `null`
 * for an unknown dimension or rank. An integer beyond 2^53 is a `bigint`, and a string that is not
 * UTF-8 is a `Uint8Array`. In a function's body, a `placeholder` names an attribute of the function.
 */
export type PlainAttr =
  | string
  | number
  | bigint
  | boolean
  | null
  | Uint8Array
  | TensorProto
  | FunctionAttr
  | { readonly placeholder: string }
  | readonly PlainAttr[];

/** The fields of an AttrValue that also have a list form. */
type Field = Exclude<keyof AttrValue_ListValue, `$${string}`>;
type AttrFields = { [F in Field]: AttrValue_ListValue[F][number] };

const FIELD_OF_TYPE = new Map<string, Field>([
  ['string', 's'],
  ['int', 'i'],
  ['float', 'f'],
  ['bool', 'b'],
  ['type', 'type'],
  ['shape', 'shape'],
  ['tensor', 'tensor'],
  ['func', 'func'],
]);

/** Splits an attribute type such as `'list(int)'`. `what` names the attribute in errors. */
export function parseAttrType(type: string, what: string): { field: Field; isList: boolean } {
  const itemType = /^list\((.*)\)$/.exec(type)?.[1];
  const field = FIELD_OF_TYPE.get(itemType ?? type);
  if (!field) {
    const known = [...FIELD_OF_TYPE.keys()].join(', ');
    throw invalidArgument(
      `${what} has the unknown type ${describeValue(type)}; expected one of ${known}, or list(...)`,
    );
  }
  return { field, isList: itemType !== undefined };
}

function refuse(what: string, expected: string, value: unknown): never {
  throw invalidArgument(`${what} must be ${expected}, but is ${describeValue(value)}`);
}

function isTypedArray(value: unknown): value is ArrayBufferView & Iterable<unknown> {
  return ArrayBuffer.isView(value) && Symbol.iterator in value;
}

function toItems(value: unknown, what: string, expected: string): unknown[] {
  return Array.isArray(value) || isTypedArray(value) ? [...value] : refuse(what, expected, value);
}

function toBytes(value: unknown, what: string): Uint8Array {
  if (typeof value === 'string') return new TextEncoder().encode(value);
  const isBytes = Object.prototype.toString.call(value) === '[object Uint8Array]';
  return isBytes ? new Uint8Array(value as Uint8Array) : refuse(what, 'a string', value);
}

/** A user's whole number as an int64. */
export function toInt64(value: unknown, what: string): bigint {
  if (typeof value !== 'bigint' && !Number.isInteger(value)) refuse(what, 'an integer', value);
  const integer = BigInt(value as number | bigint);
  return BigInt.asIntN(64, integer) === integer ? integer : refuse(what, 'within int64', value);
}

/** An int64 as a number where that is exact. */
export function fromInt64(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function toFloat(value: unknown, what: string): number {
  if (typeof value !== 'number') refuse(what, 'a number', value);
  const single = Math.fround(value);
  const overflows = Number.isFinite(value) && !Number.isFinite(single);
  return overflows ? refuse(what, 'within float32', value) : single;
}

/** The DataType number of a user's dtype name. */
export function toDataType(value: unknown, what: string): number {
  return dataTypeNumber(value) ?? refuse(what, "a dtype name such as 'float32'", value);
}

/** A user's shape as a message. `null` or -1 is an unknown dimension; `null` alone, any rank. */
export function toShapeProto(value: unknown, what: string): TensorShapeProto {
  if (value === null) return createMessage('TensorShapeProto', { unknownRank: true });
  const dim = toItems(value, what, 'a shape (an array, or null)').map((item, axis) => {
    const label = `${what}: dimension ${axis}`;
    const size = item === null ? -1n : toInt64(item, label);
    return size >= -1n ? { size } : refuse(label, 'at least 0, or null', item);
  });
  return createMessage('TensorShapeProto', { dim });
}

/** A shape as an array, with `null` for an unknown dimension or rank. */
export function fromShapeProto(shape: TensorShapeProto): (number | null)[] | null {
  return shape.unknownRank ? null : shape.dim.map(({ size }) => (size < 0n ? null : Number(size)));
}

function isTensorProto(value: unknown): value is TensorProto {
  return isMessage(value) && value.$typeName === 'tensorflow.TensorProto';
}

// A function's own attributes come with no declared type.
function inferAttrType(value: unknown): string {
  if (Array.isArray(value)) {
    const types = value.map(inferAttrType);
    if (types.some((type) => type === 'shape' || type.startsWith('list'))) return 'list(shape)';
    const widest = types.find((type) => type === 'float' || type === 'string');
    return `list(${widest ?? types[0] ?? 'int'})`;
  }
  if (value === null) return 'shape';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'bigint' || Number.isInteger(value)) return 'int';
  if (typeof value === 'number') return 'float';
  if (dataTypeNumber(value) !== undefined) return 'type';
  if (typeof value === 'string' || isTypedArray(value)) return 'string';
  return isTensorProto(value) ? 'tensor' : 'func';
}

function toFunction(value: unknown, what: string): NameAttrList {
  const func = (typeof value === 'string' ? { name: value } : value) as FunctionAttr | undefined;
  if (typeof func?.name !== 'string' || typeof func === 'function') {
    refuse(what, "a function's name, or { name, attr }", value);
  }
  const entries = Object.entries(func.attr ?? {}).map(([key, item]) => {
    return [key, toAttrValue(item, inferAttrType(item), `${what}: attribute '${key}'`)] as const;
  });
  return createMessage('NameAttrList', { name: func.name, attr: Object.fromEntries(entries) });
}

const TO_FIELD: { [F in Field]: (value: unknown, what: string) => AttrFields[F] } = {
  s: toBytes,
  i: toInt64,
  f: toFloat,
  b: (value, what) => (typeof value === 'boolean' ? value : refuse(what, 'a boolean', value)),
  type: toDataType,
  shape: toShapeProto,
  tensor: (value, what) => (isTensorProto(value) ? value : refuse(what, 'a tensor', value)),
  func: toFunction,
};

/**
 * Converts a user's value for an attribute of the declared `type`, such as `'list(int)'`. A tensor
 * must already be a TensorProto. `what` starts any error, as in "Attribute 'axis' of Pack".
 */
export function toAttrValue(value: unknown, type: string, what: string): AttrValue {
  const { field, isList } = parseAttrType(type, what);
  const placeholder = (value as { placeholder?: unknown } | null | undefined)?.placeholder;
  if (typeof placeholder === 'string') {
    return createMessage('AttrValue', { value: { case: 'placeholder', value: placeholder } });
  }
  const convert = TO_FIELD[field];
  if (!isList) {
    const single = { case: field, value: convert(value, what) } as AttrValue['value'];
    return createMessage('AttrValue', { value: single });
  }
  const items = toItems(value, what, `an array, for ${type}`);
  const list = { [field]: items.map((item, index) => convert(item, `${what}: item ${index}`)) };
  return createMessage('AttrValue', { value: { case: 'list', value: list } });
}

function fromBytes(bytes: Uint8Array): string | Uint8Array {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return new Uint8Array(bytes);
  }
}

function fromFunction({ name, attr }: NameAttrList): FunctionAttr {
  const entries = Object.entries(attr).map(([key, item]) => [key, fromAttrValue(item)] as const);
  return { name, attr: Object.fromEntries(entries) };
}

const FROM_FIELD: { [F in Field]: (value: AttrFields[F]) => PlainAttr } = {
  s: fromBytes,
  i: fromInt64,
  f: (value) => value,
  b: (value) => value,
  type: dataTypeName,
  shape: fromShapeProto,
  tensor: (value) => value,
  func: fromFunction,
};

function fromField<F extends Field>(field: F, value: AttrFields[F]): PlainAttr {
  return FROM_FIELD[field](value);
}

/** The plain value of an attribute. One with nothing set is an empty list, as in old graphs. */
export function fromAttrValue({ value: content }: AttrValue): PlainAttr {
  switch (content.case) {
    case undefined:
      return [];
    case 'placeholder':
      return { placeholder: content.value };
    case 'list':
      return [...FIELD_OF_TYPE.values()].flatMap((field) =>
        content.value[field].map((item) => fromField(field, item)),
      );
    default:
      return fromField(content.case, content.value);
  }
}
