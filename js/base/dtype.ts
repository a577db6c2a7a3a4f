// Dtype names, and their numbers in TensorFlow's `DataType` enum.

import { describeValue, invalidArgument } from './errors.js';

const RUNTIME_DTYPES = {
  float16: 19,
  bfloat16: 14,
  float32: 1,
  float64: 2,
  int8: 6,
  int16: 5,
  int32: 3,
  int64: 9,
  uint8: 4,
  uint16: 17,
  uint32: 22,
  uint64: 23,
  bool: 10,
  string: 7,
  complex64: 8,
  complex128: 18,
  resource: 20,
  variant: 21,
} as const;

// No tensor has these types, but op signatures and imported graphs name them.
const SIGNATURE_ONLY_DTYPES = {
  invalid: 0,
  qint8: 11,
  quint8: 12,
  qint32: 13,
  qint16: 15,
  quint16: 16,
  float8_e5m2: 24,
  float8_e4m3fn: 25,
  float8_e4m3fnuz: 26,
  float8_e4m3b11fnuz: 27,
  float8_e5m2fnuz: 28,
  int4: 29,
  uint4: 30,
} as const;

const REF_OFFSET = 100;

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
  if (number !== 0) allNumbers.set(`${name}_ref`, number + REF_OFFSET);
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
