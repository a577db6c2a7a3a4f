// `tl.initializers`: first values for variables, with the formulas and defaults of Keras 3.

import type { DType } from '../base/dtype.js';
import { invalidArgument } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import { eye, fill } from '../ops/fill.js';
import { transpose } from '../ops/layout.js';
import { cholesky, triangularSolve } from '../ops/linalg.js';
import { mul } from '../ops/math-arithmetic.js';
import { cast } from '../ops/math-functions.js';
import { matmul } from '../ops/matmul.js';
import { reduceSeed } from '../ops/random-seed.js';
import * as random from '../ops/random.js';
import { reshape } from '../ops/shape.js';
import { checkShape } from '../base/shape.js';
import { tidy } from '../values/lifetime.js';
import { formatShape, type Tensor } from '../values/tensor.js';
import { requireSettings } from '../base/settings.js';
import { described } from './initializer-settings.js';

/**
 * Makes a tensor of a shape, `float32` by default.
 *
 * @example
 * const kernel = tl.variable(() => tl.initializers.glorotUniform()([784, 128]));
 */
export type Initializer = (shape: readonly number[], options?: { dtype?: DType }) => Tensor;

/** The option that every random initializer takes. */
export interface InitializerOptions {
  /** With a seed, every call gives the same values: those that Keras gives. */
  seed?: number;
}

/** The options of `randomUniform`. The default range is [-0.05, 0.05). */
export interface RandomUniformOptions extends InitializerOptions {
  minval?: number;
  maxval?: number;
}

/** The options of `randomNormal` and `truncatedNormal`. The defaults are 0 and 0.05. */
export interface RandomNormalOptions extends InitializerOptions {
  mean?: number;
  stddev?: number;
}

/** The options of `varianceScaling`. */
export interface VarianceScalingOptions extends InitializerOptions {
  /** By default, 1. */
  scale?: number;
  /** What `scale` is divided by: the number of inputs (the default), of outputs, or their mean. */
  mode?: 'fanIn' | 'fanOut' | 'fanAvg';
  /** By default, `truncatedNormal`. */
  distribution?: 'truncatedNormal' | 'untruncatedNormal' | 'uniform';
  /** With `outputAxes`, the axes whose sizes count as inputs, for a kernel of another layout. */
  inputAxes?: readonly number[];
  outputAxes?: readonly number[];
}

/** The option of `identity` and `orthogonal`. */
export interface GainOptions {
  /** Multiplies the matrix. By default, 1. */
  gain?: number;
}

type Settings = random.UniformOptions & random.NormalOptions;

const DISTRIBUTIONS = {
  uniform: [random.uniform, random.statelessUniform],
  untruncatedNormal: [random.normal, random.statelessNormal],
  truncatedNormal: [random.truncatedNormal, random.statelessTruncatedNormal],
} as const;

// Of a standard normal distribution cut off at -2 and 2.
const TRUNCATED_STDDEV = 0.8796256610342398;

function drawing(
  distribution: keyof typeof DISTRIBUTIONS,
  seed: number | undefined,
  settingsFor: (shape: number[]) => Settings,
): Initializer {
  const [stateful, stateless] = DISTRIBUTIONS[distribution];
  const seeds = seed === undefined ? undefined : [reduceSeed(seed), 0];
  return (shape, options = {}) => {
    const { dtype } = checkOptions('An initializer', options, 'dtype');
    const dims = checkShape(shape, 'shape');
    const settings = { ...settingsFor(dims), dtype };
    return seeds ? stateless(dims, seeds, settings) : stateful(dims, settings);
  };
}

/** Every element is `value`. */
export function constant(value: number): Initializer {
  const initializer: Initializer = (shape, options = {}) => fill(shape, value, options);
  return described('Constant', { value }, initializer);
}

/** Every element is 0. */
export const zeros = (): Initializer => described('Zeros', {}, constant(0));

/** Every element is 1. */
export const ones = (): Initializer => described('Ones', {}, constant(1));

/** Values spread evenly over a range. */
export function randomUniform(options: RandomUniformOptions = {}): Initializer {
  checkOptions('randomUniform', options, 'minval', 'maxval', 'seed');
  const { minval = -0.05, maxval = 0.05, seed } = options;
  return described(
    'RandomUniform',
    options,
    drawing('uniform', seed, () => ({ minval, maxval })),
  );
}

/** Normally distributed values. */
export function randomNormal(options: RandomNormalOptions = {}): Initializer {
  const {
    mean = 0,
    stddev = 0.05,
    seed,
  } = checkOptions('randomNormal', options, 'mean', 'stddev', 'seed');
  return described(
    'RandomNormal',
    options,
    drawing('untruncatedNormal', seed, () => ({ mean, stddev })),
  );
}

/** Normally distributed values within two standard deviations of the mean. */
export function truncatedNormal(options: RandomNormalOptions = {}): Initializer {
  const {
    mean = 0,
    stddev = 0.05,
    seed,
  } = checkOptions('truncatedNormal', options, 'mean', 'stddev', 'seed');
  return described(
    'TruncatedNormal',
    options,
    drawing('truncatedNormal', seed, () => ({ mean, stddev })),
  );
}

const productOf = (sizes: number[]) => sizes.reduce((product, size) => product * size, 1);

/** A kernel's last two axes are its inputs and outputs, and any others are its window. */
function fansOf(shape: number[], { inputAxes, outputAxes }: VarianceScalingOptions = {}) {
  const window = productOf(shape.slice(0, -2));
  let fanOut = window * (shape.at(-1) ?? 1);
  let fanIn = shape.length < 2 ? fanOut : window * shape.at(-2)!;
  if (inputAxes && outputAxes) {
    const count = (axes: readonly number[]) => productOf(axes.map((axis) => shape.at(axis)!));
    [fanIn, fanOut] = [count(inputAxes), count(outputAxes)];
    if (Number.isNaN(fanIn + fanOut)) {
      throw invalidArgument(`inputAxes and outputAxes must be axes of ${formatShape(shape)}`);
    }
  }
  return { fanIn, fanOut, fanAvg: (fanIn + fanOut) / 2 };
}

/** Values whose variance is `scale` over the kernel's number of inputs or outputs. */
export function varianceScaling(options: VarianceScalingOptions = {}): Initializer {
  const keys = ['scale', 'mode', 'distribution', 'seed', 'inputAxes', 'outputAxes'] as const;
  checkOptions('varianceScaling', options, ...keys);
  const { scale = 1, mode = 'fanIn', distribution = 'truncatedNormal', seed } = options;
  requireSettings('a positive number', { scale });
  for (const [value, choices] of [
    [mode, fansOf([])],
    [distribution, DISTRIBUTIONS],
  ] as const) {
    if (Object.hasOwn(choices, value)) continue;
    throw invalidArgument(`'${value}' is not one of ${Object.keys(choices).join(', ')}`);
  }
  const initializer = drawing(distribution, seed, (shape) => {
    const variance = scale / Math.max(fansOf(shape, options)[mode], 1);
    const limit = Math.sqrt(3 * variance);
    if (distribution === 'uniform') return { minval: -limit, maxval: limit };
    const spread = distribution === 'truncatedNormal' ? TRUNCATED_STDDEV : 1;
    return { stddev: Math.sqrt(variance) / spread };
  });
  return described('VarianceScaling', options, initializer);
}

function preset(caller: string, settings: VarianceScalingOptions) {
  return (options: InitializerOptions = {}): Initializer =>
    varianceScaling({ ...settings, seed: checkOptions(caller, options, 'seed').seed });
}

/** Uniform, with variance `2 / (fanIn + fanOut)`: the usual choice for a dense layer. */
export const glorotUniform = preset('glorotUniform', { mode: 'fanAvg', distribution: 'uniform' });
/** Truncated normal, with variance `2 / (fanIn + fanOut)`. */
export const glorotNormal = preset('glorotNormal', { mode: 'fanAvg' });
/** Uniform, with variance `2 / fanIn`, for layers with ReLU. */
export const heUniform = preset('heUniform', { scale: 2, distribution: 'uniform' });
/** Truncated normal, with variance `2 / fanIn`, for layers with ReLU. */
export const heNormal = preset('heNormal', { scale: 2 });
/** Uniform, with variance `1 / fanIn`. */
export const lecunUniform = preset('lecunUniform', { distribution: 'uniform' });
/** Truncated normal, with variance `1 / fanIn`. */
export const lecunNormal = preset('lecunNormal', {});

/** A matrix with `gain` on its diagonal, and zeros elsewhere. */
export function identity(options: GainOptions = {}): Initializer {
  const { gain = 1 } = checkOptions('identity', options, 'gain');
  const initializer: Initializer = (shape, { dtype } = {}) => {
    const dims = checkShape(shape, 'shape');
    if (dims.length !== 2) {
      throw invalidArgument(`identity makes a matrix, but the shape is ${formatShape(dims)}`);
    }
    return tidy(() => mul(eye(dims[0], { numColumns: dims[1], dtype }), gain));
  };
  return described('Identity', options, initializer);
}

/** The rows as Gram-Schmidt leaves them. It squares their condition number, so it needs float64. */
const orthonormalRows = (rows: Tensor) =>
  triangularSolve(cholesky(matmul(rows, rows, { transposeB: true })), rows);

/** A random matrix with orthonormal rows or columns. All axes but the last count as its rows. */
export function orthogonal(options: GainOptions & InitializerOptions = {}): Initializer {
  const { gain = 1, seed } = checkOptions('orthogonal', options, 'gain', 'seed');
  const draw = drawing('untruncatedNormal', seed, () => ({}));
  const initializer: Initializer = (shape, { dtype = 'float32' } = {}) => {
    const dims = checkShape(shape, 'shape');
    if (dims.length < 2) {
      throw invalidArgument(
        `orthogonal needs two axes or more, but the shape is ${formatShape(dims)}`,
      );
    }
    const [numRows, numColumns] = [productOf(dims.slice(0, -1)), dims.at(-1)!];
    const [long, short] = [Math.max(numRows, numColumns), Math.min(numRows, numColumns)];
    return tidy(() => {
      let wide = orthonormalRows(transpose(cast(draw([long, short], { dtype }), 'float64')));
      // Only a random matrix that is nearly square can be badly conditioned.
      if (long < 2 * short) wide = orthonormalRows(wide);
      return cast(mul(reshape(numRows < numColumns ? wide : transpose(wide), dims), gain), dtype);
    });
  };
  return described('Orthogonal', options, initializer);
}
