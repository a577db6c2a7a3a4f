// `tf.math`, `tf.linalg` and the operators, by the names that Keras 2 stores.

import type { DType } from '../../../../base/dtype.js';
import { cumprod, cumsum } from '../../../../ops/math-scans.js';
import { matmul } from '../../../../ops/matmul.js';
import { Tensor } from '../../../../values/tensor.js';
import { rankOf, type Axes } from '../axes.js';
import { choose, op, unsupported } from '../definition.js';
import { REDUCE } from '../keras/reductions.js';
import { isExact } from '../promotion.js';
import type { Value } from '../values.js';
import { alike, binary, converted, keras, pairwise, unary, type KerasClass } from './portable.js';

const prefixed = <T>(
  prefix: string,
  classes: Record<string, KerasClass>,
  make: (name: KerasClass) => T,
) => Object.fromEntries(Object.entries(classes).map(([name, each]) => [prefix + name, make(each)]));

const UNARY: Record<string, KerasClass> = {
  abs: 'Absolute',
  acos: 'Arccos',
  acosh: 'Arccosh',
  angle: 'Angle',
  asin: 'Arcsin',
  asinh: 'Arcsinh',
  atan: 'Arctan',
  atanh: 'Arctanh',
  ceil: 'Ceil',
  conj: 'Conjugate',
  cos: 'Cos',
  cosh: 'Cosh',
  erf: 'Erf',
  erfc: 'Erfc',
  erfinv: 'Erfinv',
  exp: 'Exp',
  expm1: 'Expm1',
  floor: 'Floor',
  imag: 'Imag',
  is_finite: 'Isfinite',
  is_inf: 'Isinf',
  is_nan: 'Isnan',
  log: 'Log',
  log1p: 'Log1p',
  log_sigmoid: 'LogSigmoid',
  logical_not: 'LogicalNot',
  negative: 'Negative',
  real: 'Real',
  reciprocal: 'Reciprocal',
  rint: 'Round',
  round: 'Round',
  rsqrt: 'Rsqrt',
  sigmoid: 'Sigmoid',
  sign: 'Sign',
  sin: 'Sin',
  sinh: 'Sinh',
  softplus: 'Softplus',
  sqrt: 'Sqrt',
  square: 'Square',
  tan: 'Tan',
  tanh: 'Tanh',
};

const BINARY: Record<string, KerasClass> = {
  add: 'Add',
  divide_no_nan: 'DivideNoNan',
  equal: 'Equal',
  floordiv: 'FloorDivide',
  floormod: 'Mod',
  greater: 'Greater',
  greater_equal: 'GreaterEqual',
  less: 'Less',
  less_equal: 'LessEqual',
  logical_and: 'LogicalAnd',
  logical_or: 'LogicalOr',
  logical_xor: 'LogicalXor',
  maximum: 'Maximum',
  minimum: 'Minimum',
  multiply: 'Multiply',
  not_equal: 'NotEqual',
  pow: 'Power',
  subtract: 'Subtract',
};

const REDUCTIONS: Record<string, KerasClass> = {
  all: 'All',
  any: 'Any',
  logsumexp: 'Logsumexp',
  max: 'Max',
  mean: 'Mean',
  min: 'Min',
  prod: 'Prod',
  std: 'Std',
  sum: 'Sum',
  variance: 'Var',
};

/** The result keeps the input's dtype, so a mean of integers is rounded towards zero. */
const reduction = (className: KerasClass) =>
  op('x', REDUCE, (x: Tensor, axis: Axes, keepDims: boolean) => {
    const operand = className === 'Mean' && isExact(x) ? converted(x, 'float64') : x;
    return converted(keras(className, operand, axis, keepDims), x.dtype);
  });

const position = (className: KerasClass) =>
  op('x', { axis: null, outputType: 'int64' }, (x: Tensor, axis: number | null, dtype: DType) =>
    converted(keras(className, x, axis ?? 0), dtype),
  );

const trueDivision = pairwise((x, y) => {
  const dtype = /int(32|64)/.test(x.dtype) ? 'float64' : null;
  return keras('TrueDivide', converted(x, dtype), converted(y, dtype));
});

const swapped = (x: Tensor) => keras('Swapaxes', x, -1, -2);

export const conjugated = (x: Tensor, isWanted: boolean) =>
  isWanted && x.dtype.startsWith('complex') ? keras('Conjugate', x) : x;

function product(
  a: Value,
  b: Value,
  transposeA: boolean,
  transposeB: boolean,
  adjointA: boolean,
  adjointB: boolean,
) {
  const [x, y] = alike(a, b);
  // A product can transpose as it reads.
  if (x instanceof Tensor && y instanceof Tensor) {
    return matmul(x, y, { transposeA, transposeB, adjointA, adjointB });
  }
  const prepare = (matrix: Tensor, transposes: boolean, adjoins: boolean) =>
    transposes || adjoins ? swapped(conjugated(matrix, adjoins)) : matrix;
  return keras('Matmul', prepare(x, transposeA, adjointA), prepare(y, transposeB, adjointB));
}

function norm(x: Tensor, ord: number | string, axis: Axes, keepDims: boolean): Tensor {
  const isEuclidean = typeof ord === 'string' && choose('ord', ord, { euclidean: true, fro: true });
  if (isEuclidean || (ord === 2 && axis === null)) {
    return keras('Sqrt', keras('Sum', keras('Square', keras('Absolute', x)), axis, keepDims));
  }
  if (axis !== null) return keras('Norm', x, ord, axis, keepDims);
  const whole = keras('Norm', keras('Ravel', x), ord);
  return keepDims ? keras('Reshape', whole, Array(rankOf(x)).fill(1)) : whole;
}

function l2Normalize(x: Tensor, axis: Axes, epsilon: number): Tensor {
  const sum = keras('Sum', keras('Square', x), axis, true);
  return keras('Multiply', x, keras('Rsqrt', keras('Maximum', sum, epsilon)));
}

function clip(x: Tensor, low: Value, high: Value): Tensor {
  const [, floor, ceiling] = alike(x, low, high);
  return keras('Maximum', keras('Minimum', x, ceiling), floor);
}

function topK(x: Tensor, k: number, sorted: boolean, indexType: DType): Tensor[] {
  const [values, indices] = keras<Tensor[]>('TopK', x, k, sorted);
  return [values, converted(indices, indexType)];
}

const scan = (className: KerasClass, direct: typeof cumsum) =>
  op(
    'x',
    { axis: 0, exclusive: false, reverse: false },
    (x: Tensor, axis: number, exclusive: boolean, reverse: boolean) =>
      exclusive || reverse ? direct(x, { axis, exclusive, reverse }) : keras(className, x, axis),
  );

const MATRIX_FLAGS = { transposeA: false, transposeB: false, adjointA: false, adjointB: false };

export const MATH = {
  ...prefixed('math.', UNARY, unary),
  ...prefixed('math.', BINARY, (name) => binary(name)),
  ...prefixed('math.reduce_', REDUCTIONS, reduction),
  ...prefixed(
    'bitwise.',
    {
      bitwise_and: 'BitwiseAnd',
      bitwise_or: 'BitwiseOr',
      bitwise_xor: 'BitwiseXor',
      left_shift: 'LeftShift',
      right_shift: 'RightShift',
    },
    (name) => binary(name),
  ),
  'bitwise.invert': unary('BitwiseInvert'),
  '__operators__.add': binary('Add'),
  '__operators__.eq': binary('Equal', 'self! other!'),
  '__operators__.ne': binary('NotEqual', 'self! other!'),
  'math.truediv': trueDivision,
  'math.divide': trueDivision,
  realdiv: binary('TrueDivide'),
  'compat.v1.floor_div': binary('FloorDivide'),
  'compat.v1.div': pairwise((x, y) => keras(isExact(x) ? 'FloorDivide' : 'TrueDivide', x, y)),
  'math.atan2': binary('Arctan2', 'y! x!'),
  'math.scalar_mul': binary('Multiply', 'scalar! x!'),
  'math.squared_difference': pairwise((x, y) => keras('Square', keras('Subtract', x, y))),
  'math.reciprocal_no_nan': op('x', {}, (x: Tensor) => keras('DivideNoNan', 1, x)),
  'math.add_n': op('xs!', {}, (xs: Value[]) =>
    alike(...[xs].flat()).reduce((sum, x) => keras('Add', sum, x)),
  ),
  'math.argmax': position('Argmax'),
  'math.argmin': position('Argmin'),
  'math.count_nonzero': op(
    'x',
    { ...REDUCE, dtype: 'int64' },
    (x: Tensor, axis: Axes, keepDims: boolean, dtype: DType) =>
      converted(keras('Sum', converted(x, 'bool'), axis, keepDims), dtype),
  ),
  'math.reduce_euclidean_norm': op('x', REDUCE, (x: Tensor, axis: Axes, keepDims: boolean) =>
    norm(x, 'euclidean', axis, keepDims),
  ),
  'math.cumsum': scan('Cumsum', cumsum),
  'math.cumprod': scan('Cumprod', cumprod),
  'math.l2_normalize': op('x', { axis: null, epsilon: 1e-12 }, l2Normalize),
  'math.top_k': op('x', { k: 1, sorted: true, indexType: 'int32' }, topK),
  clip_by_value: op('t clipValueMin! clipValueMax!', {}, clip),
  clip_by_norm: op('t clipNorm!', { axes: null }, (x: Tensor, limit: Value, axes: Axes) => {
    const [, bound] = alike(x, limit);
    const length = keras('Maximum', norm(x, 'euclidean', axes, true), bound);
    return keras('TrueDivide', keras('Multiply', x, bound), length);
  }),
  norm: op('x', { ord: 'euclidean', ...REDUCE }, norm),
  'linalg.normalize': op(
    'x',
    { ord: 'euclidean', axis: null },
    (x: Tensor, ord: number | string, axis: Axes) => {
      const length = norm(x, ord, axis, true);
      return [keras('TrueDivide', x, length), length];
    },
  ),
  tensordot: op('a! b!', { axes: undefined }, (a: Value, b: Value, axes: unknown) =>
    keras('Tensordot', ...alike(a, b), axes),
  ),
  'linalg.matmul': op('a! b!', MATRIX_FLAGS, product),
  'linalg.matvec': op(
    'a! b!',
    { transposeA: false, adjointA: false },
    (a: Value, b: Value, transposeA: boolean, adjointA: boolean) => {
      const [matrix, vector] = alike(a, b);
      const column = keras('ExpandDims', vector, -1);
      return keras('Squeeze', product(matrix, column, transposeA, false, adjointA, false), -1);
    },
  ),
  'linalg.matrix_transpose': op('x', { conjugate: false }, (x: Tensor, conjugate: boolean) =>
    swapped(conjugated(x, conjugate)),
  ),
  'linalg.adjoint': op('x', {}, (x: Tensor) => swapped(conjugated(x, true))),
  'linalg.trace': op('x', {}, (x: Tensor) => converted(keras('Trace', x, 0, -2, -1), x.dtype)),
  'linalg.diag_part': op(
    'x',
    { k: 0, paddingValue: 0, align: 'RIGHT_LEFT' },
    (x: Tensor, k: number) => {
      // The other settings only bear on several diagonals.
      if (typeof k !== 'number') throw unsupported('k', k);
      return keras('Diagonal', x, k, -2, -1);
    },
  ),
  'linalg.det': unary('Det'),
  'linalg.logdet': unary('Logdet'),
  'linalg.cholesky': unary('Cholesky'),
  'linalg.cross': binary('Cross', 'a! b!'),
};
