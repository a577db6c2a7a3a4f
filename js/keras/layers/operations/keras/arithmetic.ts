// Element-wise functions of two operands.

import {
  bitwiseAnd,
  bitwiseOr,
  bitwiseXor,
  leftShift,
  rightShift,
} from '../../../../ops/bitwise.js';
import {
  add,
  div,
  divideNoNan,
  floorDiv,
  floorMod,
  maximum,
  minimum,
  mul,
  pow,
  sub,
} from '../../../../ops/math-arithmetic.js';
import { abs, exp, log1p, negative, sign, sqrt, square } from '../../../../ops/math-functions.js';
import { equal, greater, isNan, where } from '../../../../ops/math-logic.js';
import { atan2 } from '../../../../ops/math-trigonometry.js';
import type { Tensor } from '../../../../values/tensor.js';
import { asDType } from '../../precision.js';
import { op } from '../definition.js';
import { isExact, numeric, promote, type Kind } from '../promotion.js';
import { asTensor, type Value } from '../values.js';

type Binary = (x: Tensor, y: Tensor) => Tensor;

const pair = (inputs: string, compute: Binary, atLeast: Kind[]) =>
  op(inputs, {}, (x: Value, y: Value) =>
    compute(...(promote([x, y], ...atLeast) as [Tensor, Tensor])),
  );

/** A number takes on the other operand's width. */
const weak = (compute: Binary, ...atLeast: Kind[]) => pair('x1! x2!', compute, atLeast);

/** A number counts as a tensor of 32 bits. */
export const binary = (compute: Binary, ...atLeast: Kind[]) => pair('x1 x2', compute, atLeast);

const ignoringNan = (pick: Binary) =>
  weak((x, y) => (isExact(x) ? pick(x, y) : where(isNan(x), y, where(isNan(y), x, pick(x, y)))));

/** The logarithm of `base ** x + base ** y`. */
const logOfSum = (base: number) =>
  binary((x, y) => {
    const [gap, scale] = [sub(x, y), Math.log(base)];
    const excess = div(log1p(exp(mul(negative(abs(gap)), scale))), scale);
    return where(isNan(gap), add(x, y), add(maximum(x, y), excess));
  }, 'float');

function power(x: Tensor, y: Tensor): Tensor {
  if (!x.dtype.startsWith('uint')) return pow(x, y);
  return asDType(pow(asDType(x, 'int32'), asDType(y, 'int32')), x.dtype);
}

/** As floats, of 64 bits for `int64`. */
export const wideFloats = (x: Tensor) =>
  isExact(x) ? asDType(x, x.dtype === 'int64' ? 'float64' : 'float32') : x;

function hypot(x: Tensor, y: Tensor): Tensor {
  const [a, b] = [abs(wideFloats(x)), abs(wideFloats(y))];
  const larger = maximum(a, b);
  return mul(larger, sqrt(add(square(divideNoNan(minimum(a, b), larger)), 1)));
}

function heaviside(x: Tensor, atZero: Tensor): Tensor {
  const [steps, middle] = [wideFloats(x), wideFloats(atZero)];
  return where(equal(steps, 0), middle, asDType(greater(steps, 0), steps.dtype));
}

function truncatedMod(x: Tensor, y: Tensor): Tensor {
  if (x.dtype.startsWith('uint')) return floorMod(x, y);
  return mul(sign(x), floorMod(abs(x), abs(y)));
}

const shift = (compute: Binary) => pair('x y!', compute, []);

export const ARITHMETIC = {
  Add: weak(add),
  Subtract: weak(sub),
  Multiply: weak(mul),
  Divide: weak(div, 'float'),
  TrueDivide: weak(div, 'float'),
  DivideNoNan: weak(divideNoNan, 'float'),
  FloorDivide: weak(floorDiv),
  Power: weak(power),
  Maximum: weak(maximum),
  Minimum: weak(minimum),
  Fmax: ignoringNan(maximum),
  Fmin: ignoringNan(minimum),
  Mod: binary(floorMod, 'int'),
  Fmod: binary(truncatedMod, 'int'),
  Arctan2: binary(atan2, 'float'),
  Hypot: binary(hypot),
  Heaviside: binary(heaviside),
  Ldexp: binary((x, y) => where(equal(x, 0), x, mul(x, pow(2, y))), 'float'),
  Logaddexp: logOfSum(Math.E),
  Logaddexp2: logOfSum(2),
  BitwiseAnd: pair('x y', bitwiseAnd, []),
  BitwiseOr: pair('x y', bitwiseOr, []),
  BitwiseXor: pair('x y', bitwiseXor, []),
  BitwiseLeftShift: shift(leftShift),
  LeftShift: shift(leftShift),
  BitwiseRightShift: shift(rightShift),
  RightShift: shift(rightShift),
  Clip: op('x', { xMin: undefined, xMax: undefined }, (x: Tensor, low: Value, high: Value) => {
    const numbers = numeric(x);
    return maximum(minimum(numbers, asTensor(high, numbers.dtype)), asTensor(low, numbers.dtype));
  }),
};
