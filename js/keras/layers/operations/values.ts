// The constants among an op's arguments, and how they become tensors.

import { isDType, type DType } from '../../../base/dtype.js';
import { describeValue, invalidArgument } from '../../../base/errors.js';
import type { PlainValue } from '../../../base/plain-value.js';
import { constant, convertToTensor } from '../../../ops/creation.js';
import { isPlainObject } from '../../../trace/nest.js';
import { summarizeOperand, type Operand } from '../../../values/operand.js';
import type { Tensor } from '../../../values/tensor.js';
import { isSerialized, type Serialized } from '../../engine/config.js';
import { instancesIn, mapInstances } from '../../engine/nested.js';
import { asDType } from '../precision.js';

/** A Python float such as `2.0`. With integers it gives floats, which the number 2 would not. */
export class WholeFloat {
  constructor(readonly value: number) {}
}

export type Value = Operand | WholeFloat;

export const plainNumbers = (nest: unknown): unknown =>
  mapInstances(WholeFloat, nest, ({ value }) => value);

export const ELLIPSIS: Serialized = { class_name: '__ellipsis__', config: {} };

const PYTHON_TYPES: Record<string, DType> = {
  float: 'float32',
  int: 'int64',
  double: 'float64',
  half: 'float16',
};

export function dtypeNamed(name: unknown): DType {
  const dtype = isDType(name) ? name : PYTHON_TYPES[String(name)];
  if (isDType(dtype)) return dtype;
  throw invalidArgument(`Unknown dtype ${describeValue(name)}`);
}

/** Without `dtype`, whole numbers give `int32` and others `float32`. */
export function asTensor(value: Value, dtype?: DType | null): Tensor {
  if (instancesIn(WholeFloat, value).length > 0) {
    const own = summarizeOperand(value).tensorDType;
    return asTensor(plainNumbers(value) as Operand, dtype ?? own ?? 'float32');
  }
  const wanted = dtype ? dtypeNamed(dtype) : undefined;
  const { tensorDType, numbers } = summarizeOperand(value);
  // By way of the default dtype, they would lose digits.
  if (!tensorDType && numbers !== 'none' && wanted && /float|complex/.test(wanted)) {
    // As in Keras, a number that is too large for float16 becomes infinite, and is no error.
    const exact = wanted === 'float16' ? 'float32' : wanted;
    return asDType(constant(value as PlainValue, { dtype: exact }), wanted);
  }
  const tensor = convertToTensor(value as Operand);
  return wanted ? asDType(tensor, wanted) : tensor;
}

/** A constant as Keras 3 stores it. */
export const storedTensor = (value: unknown, dtype: DType): Serialized => ({
  class_name: '__tensor__',
  config: { value, dtype },
});

/** Arguments as a file has them, with tensors for its arrays, and slices as `{ start, stop, step }`. */
export function decode(stored: unknown): unknown {
  if (Array.isArray(stored)) return stored.map(decode);
  if (!isPlainObject(stored)) return stored;
  if (!isSerialized(stored)) {
    return Object.fromEntries(Object.entries(stored).map(([key, item]) => [key, decode(item)]));
  }
  // Keras 2 has the contents beside the class's name.
  const contents = stored.config ?? stored;
  switch (stored.class_name) {
    case '__tensor__':
    case '__numpy__':
      return constant(contents.value as PlainValue, { dtype: dtypeNamed(contents.dtype) });
    case '__tuple__':
    case 'TensorShape':
      return decode(contents.value ?? contents.items);
    case '__bytes__':
      return contents.value;
    case '__slice__':
      return decode(contents);
    case '__ellipsis__':
      return ELLIPSIS;
    default:
      throw invalidArgument(`An argument is a ${stored.class_name}, which is not supported`);
  }
}
