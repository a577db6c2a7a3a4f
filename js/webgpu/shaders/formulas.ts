// The element-wise ops that the GPU offers, as WGSL expressions of the inputs `a`, `b` and `c` and
// the attribute `alpha`.

import type { DType } from '../../base/dtype.js';
import { widenInteger } from './elements.js';

const SELU_SCALE = 1.0507009873554805;
const SELU_SCALED_ALPHA = 1.7580993408473768;

const ARITHMETIC = {
  Add: 'a + b',
  AddV2: 'a + b',
  Sub: 'a - b',
  Mul: 'a * b',
  Neg: '-a',
  Abs: 'abs(a)',
  Square: 'a * a',
  SquaredDifference: '(a - b) * (a - b)',
  OnesLike: '1',
};

const COMPARISONS = {
  Equal: 'a == b',
  NotEqual: 'a != b',
  Less: 'a < b',
  LessEqual: 'a <= b',
  Greater: 'a > b',
  GreaterEqual: 'a >= b',
};

// A gradient op's inputs are in TensorFlow's order: (y, dy) for math, (dy, x or y) for activations.
const FLOAT_FORMULAS: Record<string, string> = {
  ...ARITHMETIC,
  ...Object.fromEntries(
    Object.entries(COMPARISONS).map(([op, test]) => [
      op,
      `select(${test}, ${op === 'NotEqual'}, isNan(a) || isNan(b))`,
    ]),
  ),
  Div: 'a / b',
  RealDiv: 'a / b',
  DivNoNan: 'select(a / b, 0, b == 0)',
  MulNoNan: 'select(a * b, 0, b == 0)',
  Xdivy: 'select(a / b, 0, a == 0)',
  Xlogy: 'select(a * logarithm(b), 0, a == 0)',
  Maximum: 'larger(a, b)',
  Minimum: 'smaller(a, b)',
  ClipByValue: 'larger(smaller(a, c), b)',
  Pow: 'power(a, b)',
  Sign: 'select(sign(a), a, isNan(a))',
  Floor: 'floor(a)',
  Ceil: 'ceil(a)',
  Round: 'round(a)',
  Rint: 'round(a)',
  IsNan: 'isNan(a)',
  IsInf: 'magnitudeBits(a) == 0x7f800000',
  IsFinite: 'magnitudeBits(a) < 0x7f800000',
  Reciprocal: '1 / a',
  ReciprocalGrad: '-b * a * a',
  Sqrt: 'root(a)',
  SqrtGrad: '0.5 * b / a',
  Rsqrt: '1 / root(a)',
  RsqrtGrad: '-0.5 * b * a * a * a',
  Exp: 'exp(a)',
  Expm1: 'expm1(a)',
  Log: 'logarithm(a)',
  Log1p: 'log1p(a)',
  Erf: 'erf(a)',
  Erfc: 'erfc(a)',
  Sin: 'shiftedSine(a, select(0u, 2u, a < 0))',
  Cos: 'shiftedSine(a, 1)',
  Tanh: 'hyperbolicTangent(a)',
  TanhGrad: 'b * (1 - a * a)',
  Sigmoid: 'sigmoid(a)',
  SigmoidGrad: 'b * a * (1 - a)',
  Relu: 'larger(a, 0)',
  ReluGrad: 'select(0, a, b > 0)',
  Relu6: 'smaller(larger(a, 0), 6)',
  Relu6Grad: 'select(0, a, b > 0 && b < 6)',
  Prelu: 'select(a * b, a, a > 0)',
  LeakyRelu: 'select(a * alpha, a, a > 0)',
  LeakyReluGrad: 'select(a * alpha, a, b > 0)',
  Elu: 'select(a, expm1(a), a < 0)',
  EluGrad: 'select(a, a * (b + 1), b < 0)',
  Selu: `select(${SELU_SCALE} * a, ${SELU_SCALED_ALPHA} * expm1(a), a < 0)`,
  SeluGrad: `a * select(${SELU_SCALE}, b + ${SELU_SCALED_ALPHA}, b < 0)`,
  _Gelu: `0.5 * a * (1 + erf(a * ${Math.SQRT1_2}))`,
  _GeluByErfc: `0.5 * a * erfc(a * -${Math.SQRT1_2})`,
  Softplus: 'larger(a, 0) + log1p(exp(-abs(a)))',
  SoftplusGrad: 'a * sigmoid(b)',
  Softsign: 'a / (1 + abs(a))',
  SoftsignGrad: 'a / ((1 + abs(b)) * (1 + abs(b)))',
};

const FORMULAS: Record<string, Record<string, string> | undefined> = {
  float16: FLOAT_FORMULAS,
  float32: FLOAT_FORMULAS,
  int32: {
    ...ARITHMETIC,
    ...COMPARISONS,
    Maximum: 'max(a, b)',
    Minimum: 'min(a, b)',
    ClipByValue: 'max(min(a, c), b)',
    Sign: 'sign(a)',
    BitwiseAnd: 'a & b',
    BitwiseOr: 'a | b',
    BitwiseXor: 'a ^ b',
  },
  int64: { Equal: 'all(a == b)', NotEqual: 'any(a != b)' },
  bool: {
    Equal: 'a == b',
    NotEqual: 'a != b',
    LogicalAnd: 'a && b',
    LogicalOr: 'a || b',
    LogicalNot: '!a',
  },
};

const INTEGERS = /^(u?int(8|16|32)|int64)$/;
const SELECTABLE = /^(bool|float(16|32)|u?int(8|16|32)|int64)$/;

function castFormula(from: DType, to: DType): string | undefined {
  if (!SELECTABLE.test(from) || !SELECTABLE.test(to)) return undefined;
  if (from === to) return 'a';
  if (from.startsWith('float')) {
    if (to.startsWith('float')) return 'a';
    if (to === 'bool') return 'magnitudeBits(a) != 0';
    // What does not fit gives the lowest int32, as on the CPU.
    const whole = 'select(i32(-2147483648), i32(a), magnitudeBits(a) < 0x4f000000)';
    if (to === 'int64') return 'truncateToInt64(a)';
    if (to === 'int32' || /^int(8|16)$/.test(to)) return whole;
    return /^uint(8|16)$/.test(to) ? `u32(${whole})` : undefined;
  }
  const wide = widenInteger('a', from);
  if (to === 'bool') return `any(${wide} != vec2u())`;
  if (to === 'int64') return wide;
  if (INTEGERS.test(to)) return `${to.startsWith('u') ? 'u32' : 'i32'}(${wide}.x)`;
  if (from !== 'int64') return 'f32(a)';
  // Rounding twice could differ from the CPU, but only for a number that needs both words.
  return 'select(f32(i32(a.y)) * 4294967296.0 + f32(a.x), f32(i32(a.x)), i32(a.y) == i32(a.x) >> 31)';
}

export function findFormula(op: string, inputs: DType[], output: DType): string | undefined {
  if (op === 'Cast') return castFormula(inputs[0], output);
  if (op === 'Snapshot') return SELECTABLE.test(output) ? 'a' : undefined;
  if (/^Select(V2)?$/.test(op)) return SELECTABLE.test(output) ? 'select(c, b, a)' : undefined;
  const formulas = FORMULAS[inputs[0]];
  return formulas && Object.hasOwn(formulas, op) ? formulas[op] : undefined;
}
