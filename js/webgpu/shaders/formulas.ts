// The element-wise ops that the GPU offers, as WGSL expressions of the inputs `a`, `b` and `c` and
// the attribute `alpha`. They call the functions of library.ts.

import type { DType } from '../../base/dtype.js';
import { wgslType, widenInteger } from './elements.js';

type Formulas = Record<string, string>;

const SELU_SCALE = 1.0507009873554805;
const SELU_SCALED_ALPHA = 1.7580993408473768;

const ARITHMETIC = {
  Add: 'a + b',
  AddV2: 'a + b',
  Sub: 'a - b',
  Mul: 'a * b',
  Square: 'a * a',
  SquaredDifference: '(a - b) * (a - b)',
  OnesLike: '1',
};

const comparisons = (test: (operator: string) => string) => ({
  Equal: test('=='),
  NotEqual: `!(${test('==')})`,
  Less: test('<'),
  LessEqual: test('<='),
  Greater: test('>'),
  GreaterEqual: test('>='),
});

const zeroWith = (input: string, otherwise: string) => `select(${otherwise}, 0, isZero(${input}))`;

// A product and not a choice, so that a NaN in the gradient shows even where the unit is off.
const gated = (isOn: string) => `a * opaque(f32(${isOn}))`;

// A gradient op's inputs are in TensorFlow's order: (y, dy) for math, (dy, x or y) for activations.
const FLOAT_FORMULAS: Formulas = {
  ...ARITHMETIC,
  ...comparisons((operator) => `areNumbers(a, b) & (ordinalOf(a) ${operator} ordinalOf(b))`),
  Neg: 'negated(a)',
  Abs: 'magnitudeOf(a)',
  Div: 'quotientOf(a, b)',
  RealDiv: 'quotientOf(a, b)',
  FloorDiv: 'roundedDown(quotientOf(a, b))',
  TruncateDiv: 'truncated(quotientOf(a, b))',
  FloorMod: 'remainderOf(a, b, true)',
  Mod: 'remainderOf(a, b, false)',
  TruncateMod: 'remainderOf(a, b, false)',
  DivNoNan: zeroWith('b', 'quotientOf(a, b)'),
  MulNoNan: zeroWith('b', 'a * b'),
  Xdivy: zeroWith('a', 'quotientOf(a, b)'),
  Xlogy: zeroWith('a', 'a * logarithm(b)'),
  Xlog1py: zeroWith('a', 'a * log1p(b)'),
  Maximum: 'larger(a, b)',
  Minimum: 'smaller(a, b)',
  ClipByValue: 'larger(smaller(a, c), b)',
  Pow: 'powerOf(a, b)',
  Sign: `keepingNan(a, ${zeroWith('a', 'withSignOf(1, a)')})`,
  Floor: 'roundedDown(a)',
  Ceil: 'negated(roundedDown(negated(a)))',
  Round: 'asWhole(a, round(a))',
  Rint: 'asWhole(a, round(a))',
  IsNan: 'isNan(a)',
  IsInf: 'isInfinite(a)',
  IsFinite: 'isFinite(a)',
  Reciprocal: 'quotientOf(1, a)',
  Inv: 'quotientOf(1, a)',
  ReciprocalGrad: zeroWith('b', 'opaque(negated(b) * a) * a'),
  InvGrad: zeroWith('b', 'opaque(negated(b) * a) * a'),
  Sqrt: 'squareRoot(a)',
  SqrtGrad: zeroWith('b', 'quotientOf(0.5 * b, a)'),
  Rsqrt: 'inverseRoot(a)',
  RsqrtGrad: zeroWith('b', 'opaque(-0.5 * opaque(b * a)) * opaque(a * a)'),
  Exp: 'exponential(a)',
  _ExpOfNonPositive: 'decayBy(a)',
  Expm1: 'expm1(a)',
  Log: 'logarithm(a)',
  Log1p: 'log1p(a)',
  Erf: 'erf(a)',
  Erfc: 'erfc(a)',
  Sin: 'sineAndCosine(a).x',
  Cos: 'sineAndCosine(a).y',
  Tan: 'tangentOf(a)',
  Asin: 'angleOf(a, otherLeg(a))',
  Acos: 'angleOf(otherLeg(a), a)',
  Atan: 'angleOf(a, 1)',
  Atan2: 'angleOf(a, b)',
  Sinh: 'hyperbolicSine(a)',
  Cosh: 'halfGrowth(a) + 0.5 * decayBy(a)',
  Asinh: 'areaSine(a)',
  Acosh: 'areaCosine(a)',
  Atanh: 'areaTangent(a)',
  Tanh: 'hyperbolicTangent(a)',
  TanhGrad: 'b * opaque(1 - a * a)',
  Sigmoid: 'sigmoid(a)',
  SigmoidGrad: 'opaque(b * a) * opaque(1 - a)',
  Relu: 'rectified(a)',
  ReluGrad: gated('isPositive(b)'),
  Relu6: 'select(6, rectified(a), !isPositive(a) | isSmallerThan(a, 6))',
  Relu6Grad: gated('isPositive(b) & isSmallerThan(b, 6)'),
  Prelu: 'select(a * b, a, isPositive(a))',
  LeakyRelu: 'select(a * alpha, a, isPositive(a))',
  LeakyReluGrad: 'select(a * alpha, a, isPositive(b))',
  Elu: 'select(a, expm1(a), isNegative(a))',
  EluGrad: 'select(a, a * opaque(b + 1), isNegative(b))',
  Selu: `select(${SELU_SCALE} * a, ${SELU_SCALED_ALPHA} * expm1(a), isNegative(a))`,
  SeluGrad: `a * select(${SELU_SCALE}, b + ${SELU_SCALED_ALPHA}, isNegative(b))`,
  _Gelu: `opaque(0.5 * a) * opaque(1 + erf(a * ${Math.SQRT1_2}))`,
  _GeluByErfc: `opaque(0.5 * a) * opaque(erfc(a * -${Math.SQRT1_2}))`,
  Softplus: 'rectified(a) + log1p(decayBy(a))',
  SoftplusGrad: 'a * opaque(sigmoid(b))',
  Softsign: 'quotientOf(a, 1 + magnitudeOf(a))',
  SoftsignGrad: 'quotientOf(a, (1 + magnitudeOf(b)) * (1 + magnitudeOf(b)))',
};

// Division and power have errors to raise. So there is only division by what is known to be positive.
const integerFormulas = (type: string, bits: number): Formulas => ({
  ...ARITHMETIC,
  ...comparisons((operator) => `a ${operator} b`),
  FloorDiv: 'select(a / b, ~(~a / b), a < 0)',
  FloorMod: 'select(a % b, b + ~(~a % b), a < 0)',
  Neg: '0 - a',
  Abs: 'abs(a)',
  Maximum: 'max(a, b)',
  Minimum: 'min(a, b)',
  ClipByValue: 'max(min(a, c), b)',
  Relu: 'max(a, 0)',
  Relu6: 'clamp(a, 0, 6)',
  Sign: `${type}(a > 0) - ${type}(a < 0)`,
  BitwiseAnd: 'a & b',
  BitwiseOr: 'a | b',
  BitwiseXor: 'a ^ b',
  Invert: '~a',
  LeftShift: `a << u32(clamp(b, 0, ${bits - 1}))`,
  RightShift: `a >> u32(clamp(b, 0, ${bits - 1}))`,
});

const INT64_FORMULAS: Formulas = {
  Add: 'addInt64(a, b)',
  AddV2: 'addInt64(a, b)',
  Sub: 'addInt64(a, negateInt64(b))',
  Mul: 'multiplyInt64(a, b)',
  FloorDiv: 'floorDivideInt64(a, b)',
  FloorMod: 'addInt64(a, negateInt64(multiplyInt64(floorDivideInt64(a, b), b)))',
  Neg: 'negateInt64(a)',
  Abs: 'absoluteInt64(a)',
  Maximum: 'select(a, b, isLessInt64(a, b))',
  Minimum: 'select(a, b, isLessInt64(b, a))',
  Equal: 'all(a == b)',
  NotEqual: 'any(a != b)',
  Less: 'isLessInt64(a, b)',
  LessEqual: '!isLessInt64(b, a)',
  Greater: 'isLessInt64(b, a)',
  GreaterEqual: '!isLessInt64(a, b)',
};

const BOOL_FORMULAS: Formulas = {
  Equal: 'a == b',
  NotEqual: 'a != b',
  LogicalAnd: 'a & b',
  LogicalOr: 'a | b',
  LogicalNot: '!a',
};

export const isFloat = (dtype: DType): boolean => dtype === 'float32' || dtype === 'float16';

function formulasOf(dtype: DType): Formulas | undefined {
  if (isFloat(dtype)) return FLOAT_FORMULAS;
  if (dtype === 'int64') return INT64_FORMULAS;
  if (dtype === 'bool') return BOOL_FORMULAS;
  if (!/^u?int(8|16|32)$/.test(dtype)) return undefined;
  const { type, bits } = wgslType(dtype);
  return integerFormulas(type, bits);
}

function castFormula(from: DType, to: DType): string {
  if (from === to || (isFloat(from) && isFloat(to))) return 'a';
  const { type } = wgslType(to);
  if (isFloat(from)) {
    if (to === 'bool') return '!isZero(a)';
    if (to === 'int64') return 'truncateToInt64(a)';
    if (to === 'uint32') return 'truncateToInt64(a).x';
    // What does not fit gives the lowest int32, as on the CPU.
    return `${type}(select(i32(-2147483648), i32(a), isSmallerThan(a, 0x1p31f)))`;
  }
  const wide = widenInteger('a', from);
  if (to === 'bool') return `any(${wide} != vec2u())`;
  if (to === 'int64') return wide;
  if (!isFloat(to)) return `${type}(${wide}.x)`;
  // WGSL may round either way.
  return wgslType(from).bits < 32 ? 'f32(a)' : `floatOfInt64(${wide})`;
}

export function findFormula(op: string, inputs: DType[], output: DType): string | undefined {
  const formulas = formulasOf(inputs[0]);
  if (!formulas || !formulasOf(output)) return undefined;
  if (op === 'Cast') return castFormula(inputs[0], output);
  if (op === 'Snapshot') return 'a';
  if (op === 'Select' || op === 'SelectV2') return 'select(c, b, a)';
  if (op === 'AddN' && isFloat(output))
    return ['a', 'a + b', 'opaque(a + b) + c'][inputs.length - 1];
  return Object.hasOwn(formulas, op) ? formulas[op] : undefined;
}
