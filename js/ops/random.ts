// `tl.random`: random tensors. A stateless function's result depends on its arguments alone.

import { runOp, type NameOption, type OpAttrs, type Operand } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { invalidArgument } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { dtypeOf, floatOperand } from './arguments.js';
import { add, mul, sub } from './math-arithmetic.js';
import { toTensor } from '../values/operand.js';
import { applySeeded, type SeedOptions } from './random-seed.js';

export { setSeed, type SeedOptions } from './random-seed.js';
export * from './candidate-samplers.js';

/** The options of `uniform` and `statelessUniform`. */
export interface UniformOptions extends NameOption {
  /** The least value. By default, 0. */
  minval?: Operand;
  /** Every value is less than this. By default 1, and required for integers. */
  maxval?: Operand;
  /** By default, `float32`. */
  dtype?: DType;
}

/** The options of the normal distributions. */
export interface NormalOptions extends NameOption {
  /** By default, 0. */
  mean?: Operand;
  /** By default, 1. */
  stddev?: Operand;
  /** By default, `float32`. */
  dtype?: DType;
}

/** The options of `categorical` and `statelessCategorical`. */
export interface CategoricalOptions extends NameOption {
  /** By default, `int64`. */
  dtype?: 'int32' | 'int64';
}

const UNIFORM_KEYS = ['minval', 'maxval', 'dtype'] as const;
const NORMAL_KEYS = ['mean', 'stddev', 'dtype'] as const;

const draw = (type: string, inputs: Operand[], attrs: OpAttrs, options: SeedOptions) =>
  applySeeded(type, inputs, attrs, options)[0];

const isInteger = (dtype: DType) => String(dtype).includes('int');

function integerBounds({ minval = 0, maxval, dtype }: UniformOptions): Operand[] {
  if (maxval !== undefined) return [minval, maxval];
  throw invalidArgument(`Random values of ${dtype} need a maxval`);
}

function toInterval(unit: Tensor, { minval, maxval, name }: UniformOptions): Tensor {
  if (minval === undefined) return maxval === undefined ? unit : mul(unit, maxval, { name });
  const low = toTensor(minval, unit.dtype, 'minval');
  return add(mul(unit, sub(maxval ?? 1, low)), low, { name });
}

function toMoments(standard: Tensor, { mean, stddev, name }: NormalOptions): Tensor {
  const scaled = stddev === undefined ? standard : mul(standard, stddev);
  return mean === undefined && stddev === undefined ? scaled : add(scaled, mean ?? 0, { name });
}

/** The options for the node that draws, which has the name only if no other node follows it. */
function forDraw({ seed, name }: SeedOptions, ...followers: unknown[]): SeedOptions {
  return { seed, name: followers.every((each) => each === undefined) ? name : undefined };
}

/**
 * Values spread evenly over `[minval, maxval)`.
 *
 * @example
 * tl.random.uniform([2, 3]);
 * tl.random.uniform([10], { minval: 1, maxval: 7, dtype: 'int32' }); // Ten dice.
 */
export function uniform(shape: Operand, options: UniformOptions & SeedOptions = {}): Tensor {
  checkOptions('uniform', options, ...UNIFORM_KEYS, 'seed');
  const { dtype = 'float32', minval, maxval } = options;
  if (isInteger(dtype)) {
    return draw('RandomUniformInt', [shape, ...integerBounds(options)], { Tout: dtype }, options);
  }
  const own = forDraw(options, minval, maxval);
  return tidy(() => toInterval(draw('RandomUniform', [shape], { dtype }, own), options));
}

function drawNormal(
  caller: string,
  type: string,
  shape: Operand,
  options: NormalOptions & SeedOptions,
) {
  const { dtype = 'float32', mean, stddev } = checkOptions(caller, options, ...NORMAL_KEYS, 'seed');
  const own = forDraw(options, mean, stddev);
  return tidy(() => toMoments(draw(type, [shape], { dtype }, own), options));
}

/** Normally distributed values. */
export function normal(shape: Operand, options: NormalOptions & SeedOptions = {}): Tensor {
  return drawNormal('normal', 'RandomStandardNormal', shape, options);
}

/** Like `normal`, with values two or more standard deviations from the mean drawn again. */
export function truncatedNormal(shape: Operand, options: NormalOptions & SeedOptions = {}): Tensor {
  return drawNormal('truncatedNormal', 'TruncatedNormal', shape, options);
}

/** For each row of a matrix of logits, `numSamples` classes drawn from the row's softmax. */
export function categorical(
  logits: Operand,
  numSamples: Operand,
  options: CategoricalOptions & SeedOptions = {},
): Tensor {
  const { dtype } = checkOptions('categorical', options, 'dtype', 'seed');
  const inputs = () => [floatOperand(logits, 'logits'), numSamples];
  return tidy(() => draw('Multinomial', inputs(), { output_dtype: dtype }, options));
}

/** `value` with its rows in a random order. */
export function shuffle(value: Operand, options: SeedOptions = {}): Tensor {
  checkOptions('shuffle', options, 'seed');
  return draw('RandomShuffle', [value], { T: dtypeOf(value) }, options);
}

/** Like `uniform`, from a `seed` of two integers. */
export function statelessUniform(
  shape: Operand,
  seed: Operand,
  options: UniformOptions = {},
): Tensor {
  checkOptions('statelessUniform', options, ...UNIFORM_KEYS);
  const { dtype = 'float32', minval, maxval } = options;
  if (isInteger(dtype)) {
    const inputs = [shape, seed, ...integerBounds(options)];
    return runOp('StatelessRandomUniformInt', inputs, { dtype }, options.name);
  }
  const { name } = forDraw(options, minval, maxval);
  const unit = () => runOp('StatelessRandomUniform', [shape, seed], { dtype }, name);
  return tidy(() => toInterval(unit(), options));
}

function computeNormal(caller: string, type: string, inputs: Operand[], options: NormalOptions) {
  const { dtype = 'float32', mean, stddev } = checkOptions(caller, options, ...NORMAL_KEYS);
  const { name } = forDraw(options, mean, stddev);
  return tidy(() => toMoments(runOp(type, inputs, { dtype }, name), options));
}

/** Like `normal`, from a `seed` of two integers. */
export function statelessNormal(
  shape: Operand,
  seed: Operand,
  options: NormalOptions = {},
): Tensor {
  return computeNormal('statelessNormal', 'StatelessRandomNormal', [shape, seed], options);
}

/** Like `truncatedNormal`, from a `seed` of two integers. */
export function statelessTruncatedNormal(
  shape: Operand,
  seed: Operand,
  options: NormalOptions = {},
): Tensor {
  const caller = 'statelessTruncatedNormal';
  return computeNormal(caller, 'StatelessTruncatedNormal', [shape, seed], options);
}

/** Like `categorical`, from a `seed` of two integers. */
export function statelessCategorical(
  logits: Operand,
  numSamples: Operand,
  seed: Operand,
  options: CategoricalOptions = {},
): Tensor {
  const { dtype, name } = checkOptions('statelessCategorical', options, 'dtype');
  const inputs = () => [floatOperand(logits, 'logits'), numSamples, seed];
  return tidy(() => runOp('StatelessMultinomial', inputs(), { output_dtype: dtype }, name));
}
