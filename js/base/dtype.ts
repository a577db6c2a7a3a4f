// Dtype names, and their numbers in TensorFlow's `DataType` enum.

import { DataType } from '../generated/proto/types_pb.js';
import { describeValue, invalidArgument } from './errors.js';

const RUNTIME_DTYPES = {
  float16: DataType.DT_HALF,
  bfloat16: DataType.DT_BFLOAT16,
  float32: DataType.DT_FLOAT,
  float64: DataType.DT_DOUBLE,
  int8: DataType.DT_INT8,
  int16: DataType.DT_INT16,
  int32: DataType.DT_INT32,
  int64: DataType.DT_INT64,
  uint8: DataType.DT_UINT8,
  uint16: DataType.DT_UINT16,
  uint32: DataType.DT_UINT32,
  uint64: DataType.DT_UINT64,
  bool: DataType.DT_BOOL,
  string: DataType.DT_STRING,
  complex64: DataType.DT_COMPLEX64,
  complex128: DataType.DT_COMPLEX128,
  resource: DataType.DT_RESOURCE,
  variant: DataType.DT_VARIANT,
} as const;

// No tensor has these types, but op signatures and imported graphs name them.
const SIGNATURE_ONLY_DTYPES = {
  invalid: DataType.DT_INVALID,
  qint8: DataType.DT_QINT8,
  quint8: DataType.DT_QUINT8,
  qint32: DataType.DT_QINT32,
  qint16: DataType.DT_QINT16,
  quint16: DataType.DT_QUINT16,
  float8_e5m2: DataType.DT_FLOAT8_E5M2,
  float8_e4m3fn: DataType.DT_FLOAT8_E4M3FN,
  float8_e4m3fnuz: DataType.DT_FLOAT8_E4M3FNUZ,
  float8_e4m3b11fnuz: DataType.DT_FLOAT8_E4M3B11FNUZ,
  float8_e5m2fnuz: DataType.DT_FLOAT8_E5M2FNUZ,
  int4: DataType.DT_INT4,
  uint4: DataType.DT_UINT4,
} as const;

const REF_OFFSET = DataType.DT_FLOAT_REF - DataType.DT_FLOAT;

/** The type of a tensor's elements. */
export type DType = keyof typeof RUNTIME_DTYPES;

type BaseTypeName = DType | keyof typeof SIGNATURE_ONLY_DTYPES;

/** Any type that an op signature or an attribute can name, such as `'qint8'` or `'int32_ref'`. */
export type DataTypeName = BaseTypeName | `${BaseTypeName}_ref` | `unknown_${number}`;

const runtimeNumbers = new Map<unknown, number>(Object.entries(RUNTIME_DTYPES));
const allNumbers = new Map<unknown, number>();
const names: DataTypeName[] = [];
for (const [name, number] of Object.entries({ ...RUNTIME_DTYPES, ...SIGNATURE_ONLY_DTYPES })) {
  allNumbers.set(name, number);
  if (number !== DataType.DT_INVALID) allNumbers.set(`${name}_ref`, number + REF_OFFSET);
}
for (const [name, number] of allNumbers) names[number] = name as DataTypeName;

function unknownDType(name: unknown): never {
  const known = [...runtimeNumbers.keys()].join(', ');
  throw invalidArgument(`Unknown dtype ${describeValue(name)}; expected one of ${known}`);
}

/** Whether `value` names a type that a tensor can have. */
export function isDType(value: unknown): value is DType {
  return runtimeNumbers.has(value);
}

/** The enum number of a tensor's dtype. Throws for any other name. */
export function dtypeToEnum(dtype: DType): number {
  return runtimeNumbers.get(dtype) ?? unknownDType(dtype);
}

/** The dtype of a tensor with this enum number; a reference type gives its base type. */
export function dtypeFromEnum(number: number): DType {
  return dataTypeName(number % REF_OFFSET) as DType;
}

/** The enum number of any type that a signature can name, or undefined. */
export function dataTypeNumber(name: unknown): number | undefined {
  return allNumbers.get(name);
}

/** The exact name of an enum number, with `_ref` for a reference type. */
export function dataTypeName(number: number): DataTypeName {
  // Later TensorFlows add types, and a signature that merely allows one must stay readable.
  return names[number] ?? `unknown_${number}`;
}
