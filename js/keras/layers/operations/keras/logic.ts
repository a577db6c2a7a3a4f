// Comparisons, and choosing by their results.

import { invalidArgument } from '../../../../base/errors.js';
import { zerosLike } from '../../../../ops/fill.js';
import { unstack } from '../../../../ops/join-split.js';
import { add, mul, sub } from '../../../../ops/math-arithmetic.js';
import { imag } from '../../../../ops/math-complex.js';
import { abs } from '../../../../ops/math-functions.js';
import {
  equal,
  greater,
  greaterEqual,
  isFinite,
  isInf,
  isNan,
  less,
  lessEqual,
  logicalAnd,
  logicalNot,
  logicalOr,
  notEqual,
  where,
} from '../../../../ops/math-logic.js';
import { reduceAll, reduceAny } from '../../../../ops/reductions.js';
import { bitcast, expandDims } from '../../../../ops/shape.js';
import type { Tensor } from '../../../../values/tensor.js';
import { asDType } from '../../precision.js';
import { flat, rankOf } from '../axes.js';
import { op } from '../definition.js';
import { floating, isExact, promote } from '../promotion.js';
import { asTensor, type Value } from '../values.js';
import { binary } from './arithmetic.js';
import { unary } from './functions.js';

export const truth = (x: Tensor) => asDType(x, 'bool');

const logical = (compute: (x: Tensor, y: Tensor) => Tensor) =>
  op('x1 x2', {}, (x: Tensor, y: Tensor) => compute(truth(x), truth(y)));

const test = (compute: (x: Tensor) => Tensor) => unary((x) => compute(floating(x)));

function isClose(a: Tensor, b: Tensor, rtol: Value | null, atol: Value | null, equalNan: boolean) {
  const [x, y] = promote([a, b]);
  if (isExact(x)) return equal(x, y);
  const [relative, absolute] = [rtol ?? 1e-5, atol ?? 1e-8].map((each) => asTensor(each, x.dtype));
  const isNear = lessEqual(abs(sub(x, y)), add(absolute, mul(relative, abs(y))));
  return equalNan ? logicalOr(isNear, logicalAnd(isNan(x), isNan(y))) : isNear;
}

function allClose(a: Tensor, b: Tensor, rtol: number, atol: number, equalNan: boolean): Tensor {
  const [x, y] = promote([a, b], 'float');
  const isNear = isClose(a, b, rtol, atol, equalNan);
  return reduceAll(where(logicalOr(isInf(x), isInf(y)), equal(x, y), isNear));
}

function isIn(a: Tensor, b: Tensor, _assumeUnique: boolean, invert: boolean): Tensor {
  const [x, members] = promote([a, b]);
  const isFound = reduceAny(equal(expandDims(x, -1), flat(members)), { axis: -1 });
  return invert ? logicalNot(isFound) : isFound;
}

const nonzero = (x: Tensor) =>
  unstack(asDType(where(truth(x)), 'int32'), { axis: 1, num: rankOf(x) });

function select(conditions: Value[], choices: Value[], otherwise: Value | null): Tensor {
  if (conditions.length !== choices.length) {
    throw invalidArgument(`It has ${conditions.length} conditions for ${choices.length} choices`);
  }
  const [last, ...values] = promote([otherwise ?? 0, ...choices]);
  return values.reduceRight((rest, x, i) => where(asTensor(conditions[i], 'bool'), x, rest), last);
}

export const LOGIC = {
  Equal: binary(equal),
  NotEqual: binary(notEqual),
  Less: binary(less),
  LessEqual: binary(lessEqual),
  Greater: binary(greater),
  GreaterEqual: binary(greaterEqual),
  LogicalAnd: logical(logicalAnd),
  LogicalOr: logical(logicalOr),
  LogicalXor: logical(notEqual),
  LogicalNot: unary((x) => logicalNot(truth(x))),
  Isnan: test(isNan),
  Isinf: test(isInf),
  Isfinite: test(isFinite),
  Isposinf: test((x) => equal(x, Infinity)),
  Isneginf: test((x) => equal(x, -Infinity)),
  Isreal: test((x) => equal(x.dtype.startsWith('complex') ? imag(x) : zerosLike(x), 0)),
  Signbit: unary((x) => less(bitcast(asDType(x, 'float32'), 'int32'), 0)),
  Isclose: op('x1 x2 rtol? atol?', { equalNan: false }, isClose),
  AllClose: op('x1 x2', { rtol: 1e-5, atol: 1e-8, equalNan: false }, allClose),
  IsIn: op('x1 x2', { assumeUnique: false, invert: false }, isIn),
  Nonzero: op('x', {}, nonzero),
  Where: op('condition x1? x2?', {}, (condition: Tensor, x: Value | null, y: Value | null) => {
    if (x === null && y === null) return nonzero(condition) as unknown as Tensor;
    if (x === null || y === null) throw invalidArgument('It needs both x1 and x2, or neither');
    const [ifTrue, ifFalse] = promote([x, y]);
    return where(truth(condition), ifTrue, ifFalse);
  }),
  Select: op('condlist! choicelist! default?', {}, select),
};
