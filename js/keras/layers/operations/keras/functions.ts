// Element-wise functions of one operand.

import type { DType } from '../../../../base/dtype.js';
import { invert } from '../../../../ops/bitwise.js';
import { div, mul, pow } from '../../../../ops/math-arithmetic.js';
import { angle, conj, imag, real } from '../../../../ops/math-complex.js';
import {
  abs,
  ceil,
  exp,
  expm1,
  floor,
  log,
  log1p,
  negative,
  reciprocal,
  round,
  sign,
  sqrt,
  square,
  tanh,
} from '../../../../ops/math-functions.js';
import { equal, isNan, less, where } from '../../../../ops/math-logic.js';
import {
  acos,
  acosh,
  asin,
  asinh,
  atan,
  atanh,
  cos,
  cosh,
  sin,
  sinh,
  tan,
} from '../../../../ops/math-trigonometry.js';
import { identity } from '../../../../ops/shape.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import { asDType } from '../../precision.js';
import { op } from '../definition.js';
import { floating, isExact, numeric } from '../promotion.js';
import { wideFloats } from './arithmetic.js';

type Unary = (x: Tensor) => Tensor;

export const unary = (compute: Unary) => op('x', {}, compute);

const ofFloats = (compute: Unary) => unary((x) => compute(floating(x)));

export const LARGEST_FLOATS: Partial<Record<DType, number>> = {
  float16: 65504,
  bfloat16: (2 - 2 ** -7) * 2 ** 127,
  float32: (2 - 2 ** -23) * 2 ** 127,
  float64: Number.MAX_VALUE,
};

const magnitude: Unary = (x) => (/uint|bool/.test(x.dtype) ? x : abs(x));

function roundTo(x: Tensor, decimals: number): Tensor {
  if (decimals >= 0 && isExact(x)) return x;
  if (decimals === 0) return round(x);
  return asDType(div(round(mul(floating(x), 10 ** decimals)), 10 ** decimals), x.dtype);
}

export function withoutNan(x: Tensor, nan: number): Tensor {
  return isExact(x) ? x : where(isNan(x), nan, x);
}

export function finite(x: Tensor, nan: number, high?: number | null, low?: number | null): Tensor {
  const largest = LARGEST_FLOATS[x.dtype];
  if (!largest) return x;
  const capped = where(equal(x, Infinity), high ?? largest, withoutNan(x, nan));
  return where(equal(x, -Infinity), low ?? -largest, capped);
}

export const FUNCTIONS = {
  Abs: unary(magnitude),
  Absolute: unary(magnitude),
  Fabs: ofFloats(abs),
  Negative: unary(negative),
  Sign: unary((x) => asDType(sign(x.dtype.startsWith('u') ? asDType(x, 'int64') : x), x.dtype)),
  Reciprocal: unary(reciprocal),
  Square: unary((x) => square(numeric(x))),
  Sqrt: ofFloats(sqrt),
  Cbrt: unary((x) => mul(sign(wideFloats(x)), pow(abs(wideFloats(x)), 1 / 3))),
  Exp: ofFloats(exp),
  Exp2: ofFloats((x) => pow(2, x)),
  Expm1: ofFloats(expm1),
  Log: ofFloats(log),
  Log1p: ofFloats(log1p),
  Log2: ofFloats((x) => div(log(x), Math.LN2)),
  Log10: ofFloats((x) => div(log(x), Math.LN10)),
  Ceil: ofFloats(ceil),
  Floor: ofFloats(floor),
  Round: op('x', { decimals: 0 }, roundTo),
  Trunc: unary((x) => (isExact(x) ? x : where(less(x, 0), ceil(x), floor(x)))),
  Sin: ofFloats(sin),
  Cos: ofFloats(cos),
  Tan: ofFloats(tan),
  Sinh: ofFloats(sinh),
  Cosh: ofFloats(cosh),
  Tanh: ofFloats(tanh),
  Arcsin: ofFloats(asin),
  Arccos: ofFloats(acos),
  Arctan: ofFloats(atan),
  Arcsinh: ofFloats(asinh),
  Arccosh: ofFloats(acosh),
  Arctanh: ofFloats(atanh),
  Sinc: ofFloats((x) => where(equal(x, 0), 1, div(sin(mul(x, Math.PI)), mul(x, Math.PI)))),
  I0: unary((x) => mul(runOp('BesselI0e', [wideFloats(x)]), exp(abs(wideFloats(x))))),
  Deg2rad: unary((x) => mul(wideFloats(x), Math.PI / 180)),
  Rad2deg: unary((x) => mul(wideFloats(x), 180 / Math.PI)),
  Real: unary(real),
  Imag: unary(imag),
  Angle: ofFloats(angle),
  Conj: unary(conj),
  Conjugate: unary(conj),
  BitwiseInvert: unary(invert),
  BitwiseNot: unary(invert),
  Copy: unary(identity),
  NanToNum: op('x', { nan: 0, posinf: null, neginf: null }, finite),
};
