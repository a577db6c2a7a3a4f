// Comparisons. The interpreter rounds quantized bytes to 256ths first, so close numbers are equal.

import { constant } from '../../ops/creation.js';
import type { Tensor } from '../../values/tensor.js';
import type { Lower, Operators } from '../graph/call.js';
import type { Value } from '../graph/value.js';
import { areBytes, real } from './levels.js';
import { cast, gather, op } from './nodes.js';

/** Fixed-point arithmetic rounds twice: after the scale's mantissa, and after its exponent. */
function in256ths({ declared, dtype, tensor }: Value): Tensor {
  const { scales, zeroPoints } = declared.quantization!;
  const power = 2 ** (Math.floor(Math.log2(scales[0])) + 1);
  const least = dtype === 'int8' ? -128 : 0;
  const table = Array.from({ length: 256 }, (_, index) => {
    const product = Math.round(((least + index - zeroPoints[0]) * 256 * scales[0]) / power);
    return Math.sign(product) * Math.round(Math.abs(product) * power);
  });
  return gather(constant(table, { dtype: 'float32' }), op('Sub', cast(tensor, 'int32'), least));
}

const comparison =
  (type: string): Lower =>
  (call) => {
    const operands = [call.input(0), call.input(1)];
    const isRounded = areBytes(...operands.map(({ declared }) => declared));
    return op(type, ...operands.map(isRounded ? in256ths : real));
  };

export const COMPARISONS: Operators = {
  EQUAL: comparison('Equal'),
  NOT_EQUAL: comparison('NotEqual'),
  GREATER: comparison('Greater'),
  GREATER_EQUAL: comparison('GreaterEqual'),
  LESS: comparison('Less'),
  LESS_EQUAL: comparison('LessEqual'),
};
