// The args and attrs of an OpDef as plain objects, and their conversion to and from messages.

import { dataTypeName, type DataTypeName } from '../base/dtype.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import {
  fromAttrValue,
  fromInt64,
  fromShapeProto,
  parseAttrType,
  toAttrValue,
  toDataType,
  toInt64,
  toShapeProto,
  type PlainAttr,
} from '../proto/attr-value.js';
import { createMessage } from '../proto/codec.js';
import type { OpDef_ArgDef, OpDef_AttrDef, FullTypeDef } from '../generated/messages.js';
import { DataType } from '../generated/proto/types_pb.js';
import { schemaOf } from '../proto/schema.js';

/** A type annotation beyond a dtype, such as `TFT_ARRAY[TFT_TENSOR[T]]`. It has no effect here. */
export interface FullType {
  readonly typeId: string | number;
  readonly args?: readonly FullType[];
  readonly attr?: string | number | bigint;
}

/** An input or output of an op. One of `type`, `typeAttr` and `typeListAttr` gives its dtype. */
export interface ArgDef {
  readonly name: string;
  readonly description: string;
  /** The dtype, when it is fixed. */
  readonly type: DataTypeName | undefined;
  /** The `type` attribute that gives the dtype, or `''`. */
  readonly typeAttr: string;
  /** For a list of tensors of one dtype: the `int` attribute that gives their number, or `''`. */
  readonly numberAttr: string;
  /** For a list of tensors of any dtypes: the `list(type)` attribute that gives them, or `''`. */
  readonly typeListAttr: string;
  /** Whether this is a reference to a variable. */
  readonly isRef: boolean;
  /** For a resource: the tensors that it holds. */
  readonly handleData: readonly {
    readonly dtype: DataTypeName;
    readonly shape: readonly (number | null)[] | null;
  }[];
  readonly experimentalFullType: FullType | undefined;
}

/** An attribute of an op. */
export interface AttrDef {
  readonly name: string;
  /** `'string'`, `'int'`, `'float'`, `'bool'`, `'type'`, `'shape'`, `'tensor'`, `'func'`, or `'list(...)'`. */
  readonly type: string;
  /** `undefined` when the attribute is required. (`null` is a shape of unknown rank.) */
  readonly defaultValue: PlainAttr | undefined;
  readonly description: string;
  readonly hasMinimum: boolean;
  /** The least value of an `int`, or the least length of a list. */
  readonly minimum: number | bigint;
  /** The dtypes or strings allowed, or `undefined` for any. */
  readonly allowedValues: readonly PlainAttr[] | undefined;
}

/** When an op was withdrawn. */
export interface OpDeprecation {
  /** The first GraphDef version that refuses the op. */
  readonly version: number;
  readonly explanation: string;
}

/** An `ArgDef` for the builder: all but the name may be left out. */
export type ArgDefInit = Pick<ArgDef, 'name'> & Partial<ArgDef>;

/** An `AttrDef` for the builder. Giving a `minimum` implies `hasMinimum`. */
export type AttrDefInit = Pick<AttrDef, 'name' | 'type'> & Partial<AttrDef>;

/** Returns `value`, or throws if a JavaScript caller passed something of another type. */
export function expectType<T>(value: T, type: 'string' | 'boolean' | 'object', what: string): T {
  if (typeof value === type && value !== null) return value;
  const expected = type === 'object' ? 'an object' : `a ${type}`;
  throw invalidArgument(`${what} must be ${expected}, but is ${describeValue(value)}`);
}

// A misspelt field would otherwise be dropped without a word.
function expectKnownFields(init: object, message: 'OpDef.ArgDef' | 'OpDef.AttrDef', what: string) {
  const known = schemaOf(message).fields.map((field) => field.localName);
  const unknown = Object.keys(init).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw invalidArgument(`${what} has no field '${unknown}'; its fields are ${known.join(', ')}`);
  }
}

function fullTypeIds() {
  return schemaOf('FullTypeDef').field.typeId.enum!.values;
}

function readFullType({ typeId, args, attr }: FullTypeDef): FullType {
  return {
    typeId: fullTypeIds().find((id) => id.number === typeId)?.name ?? typeId,
    args: args.map(readFullType),
    attr: attr.case === 'i' ? fromInt64(attr.value) : attr.value,
  };
}

function writeFullType({ typeId, args = [], attr }: FullType, what: string): FullTypeDef {
  const number = fullTypeIds().find((id) => id.name === typeId)?.number ?? typeId;
  if (typeof number !== 'number') {
    throw invalidArgument(`${what} has the unknown typeId ${describeValue(typeId)}`);
  }
  const message = createMessage('FullTypeDef', {
    typeId: number,
    args: args.map((arg) => writeFullType(arg, what)),
  });
  if (typeof attr === 'string') message.attr = { case: 's', value: attr };
  else if (attr !== undefined) message.attr = { case: 'i', value: toInt64(attr, what) };
  return message;
}

export function readArgDef(arg: OpDef_ArgDef): ArgDef {
  return {
    name: arg.name,
    description: arg.description,
    type: arg.type === DataType.DT_INVALID ? undefined : dataTypeName(arg.type),
    typeAttr: arg.typeAttr,
    numberAttr: arg.numberAttr,
    typeListAttr: arg.typeListAttr,
    isRef: arg.isRef,
    handleData: arg.handleData.map(({ dtype, shape }) => ({
      dtype: dataTypeName(dtype),
      shape: shape ? fromShapeProto(shape) : [],
    })),
    experimentalFullType: arg.experimentalFullType && readFullType(arg.experimentalFullType),
  };
}

export function writeArgDef(init: ArgDefInit): OpDef_ArgDef {
  const name = expectType(expectType(init, 'object', 'An arg').name, 'string', "An arg's name");
  const what = `Arg '${name}'`;
  expectKnownFields(init, 'OpDef.ArgDef', what);
  const text = (field: 'description' | 'typeAttr' | 'numberAttr' | 'typeListAttr') =>
    expectType(init[field] ?? '', 'string', `${what}: ${field}`);
  return createMessage('OpDef.ArgDef', {
    name,
    description: text('description'),
    type: init.type === undefined ? DataType.DT_INVALID : toDataType(init.type, `${what}: type`),
    typeAttr: text('typeAttr'),
    numberAttr: text('numberAttr'),
    typeListAttr: text('typeListAttr'),
    isRef: expectType(init.isRef ?? false, 'boolean', `${what}: isRef`),
    handleData: init.handleData?.map(({ dtype, shape }) => ({
      dtype: toDataType(dtype, `${what}: handleData's dtype`),
      shape: toShapeProto(shape, `${what}: handleData's shape`),
    })),
    experimentalFullType:
      init.experimentalFullType &&
      writeFullType(init.experimentalFullType, `${what}: experimentalFullType`),
  });
}

export function readAttrDef(attr: OpDef_AttrDef): AttrDef {
  return {
    name: attr.name,
    type: attr.type,
    defaultValue: attr.defaultValue && fromAttrValue(attr.defaultValue),
    description: attr.description,
    hasMinimum: attr.hasMinimum,
    minimum: fromInt64(attr.minimum),
    allowedValues: attr.allowedValues && [fromAttrValue(attr.allowedValues)].flat(),
  };
}

export function writeAttrDef(init: AttrDefInit): OpDef_AttrDef {
  const name = expectType(expectType(init, 'object', 'An attr').name, 'string', "An attr's name");
  const what = `Attr '${name}'`;
  expectKnownFields(init, 'OpDef.AttrDef', what);
  const { type, defaultValue, minimum, allowedValues, hasMinimum = minimum !== undefined } = init;
  const listType = parseAttrType(type, what).isList ? type : `list(${type})`;
  const attr = createMessage('OpDef.AttrDef', {
    name,
    type,
    description: expectType(init.description ?? '', 'string', `${what}: description`),
    hasMinimum: expectType(hasMinimum, 'boolean', `${what}: hasMinimum`),
    minimum: toInt64(minimum ?? 0, `${what}: minimum`),
  });
  if (defaultValue !== undefined) {
    attr.defaultValue = toAttrValue(defaultValue, type, `${what}: defaultValue`);
  }
  if (allowedValues !== undefined) {
    attr.allowedValues = toAttrValue(allowedValues, listType, `${what}: allowedValues`);
  }
  return attr;
}
