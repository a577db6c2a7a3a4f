// A use of each private op of quantized models, to compare with the public ops that spell it.

import * as tl from 'tensorloom';
import { expect } from 'vitest';

import { leastOf, levelsOf, privateOps, sizeOf, valuesOf, type LevelType } from './levels.js';
import { expectClose } from './plans.js';
import { wave } from './waves.js';

/** The op, its input with the name of that, and its other arguments. */
type Use = [op: string, x: tl.Tensor, rest: object, inputName?: string];

const levels = (dtype: LevelType, shape: number[], seed = 1) =>
  tl.tensor(levelsOf(dtype, sizeOf(shape), seed), { dtype, shape });

const scalesFor = (count: number) => Array.from({ length: count }, (_, i) => 0.002 + i / 3000);

const output = (dtype: LevelType) => ({
  output_scale: 0.9,
  output_zero_point: leastOf(dtype) + 120,
  output_min: leastOf(dtype) + 30,
});

function product(op: string, dtype: LevelType, input: number[], weights: number[], rest = {}): Use {
  const count = weights['depthwise' in rest ? 3 : 0];
  const args = {
    weights: levels(dtype, weights, 2),
    bias: tl.mul(tl.cast(levels('int8', [count], 3), 'int32'), 40),
    input_scale: 0.6,
    input_zero_point: leastOf(dtype) + 110,
    ...(dtype === 'int8'
      ? { weight_scales: scalesFor(count) }
      : { weight_scales: [0.003], weight_zero_point: 131 }),
  };
  return [op, levels(dtype, input), { ...args, ...output(dtype), ...rest }];
}

function dynamic(op: string, x: tl.Tensor, weights: number[], rest = {}): Use {
  const count = weights['depth_first' in rest ? 1 : 0];
  const args = { weights: levels('int8', weights), weight_scales: tl.tensor(scalesFor(count)) };
  return [op, x, { ...args, bias: wave([count], 1), ...rest }];
}

const convolve = (dtype: LevelType, weights: number[], rest: object) =>
  product('_Int8Conv2D', dtype, [2, 7, 8, 4], weights, { ...SAME, ...rest });

const binary = (operation: string, dtype: LevelType): Use => {
  const x = { x_scale: 0.05, x_zero_point: leastOf(dtype) + 9 };
  const y = { y: levels(dtype, [5], 2), y_scale: 0.13, y_zero_point: leastOf(dtype) + 140 };
  return ['_Int8Binary', levels(dtype, [8, 5]), { operation, ...x, ...y, ...output(dtype) }, 'x'];
};

const pool = (operation: string, dtype: LevelType, rest: object): Use => {
  const input = { input_scale: 0.9, input_zero_point: leastOf(dtype) + 120 };
  const args = { operation, ...input, ...output(dtype), ...rest };
  return ['_Int8Pool', levels(dtype, [2, 6, 5, 7]), args];
};

const SAME = { strides: [1, 1, 1, 1], padding: 'SAME' };
const WINDOW = { ksize: [1, 2, 3, 1], strides: [1, 2, 2, 1], padding: 'SAME' };
const EXPLICIT = { padding: 'EXPLICIT', explicit_paddings: [0, 0, 2, 0, 1, 3, 0, 0] };
const ALONG = { scales: [0.5, 2, 3], zero_points: [1, -2, 0] };
const withZeroRow = () => tl.mul(wave([2, 3, 9], 2, 0.3), [[1], [0], [-40]]);

export const USES: Record<string, () => Use> = {
  'quantizing to uint8': () => [
    '_Quantize',
    wave([40]),
    { T: 'uint8', scale: 0.005, zero_point: 99 },
  ],
  'quantizing to int16': () => ['_Quantize', wave([40]), { T: 'int16', scale: 2e-5 }],
  dequantizing: () => ['_Dequantize', levels('uint8', [9]), { scales: [0.5], zero_points: [7] }],
  'dequantizing along an axis': () => [
    '_Dequantize',
    levels('int8', [3, 3, 3]),
    { ...ALONG, axis: 1 },
  ],
  'dequantizing along a negative axis': () => [
    '_Dequantize',
    levels('int8', [3, 3, 3]),
    { ...ALONG, axis: -3 },
  ],
  'a table': () => ['_Int8Lookup', levels('int8', [50]), { table: levels('uint8', [256], 2) }],
  'a product': () => product('_Int8MatMul', 'int8', [2, 3, 20], [6, 20]),
  'a product of a vector': () => product('_Int8MatMul', 'uint8', [20], [6, 20]),
  'a convolution': () => convolve('int8', [5, 3, 2, 4], { strides: [1, 2, 1, 1] }),
  'a dilated convolution in groups': () =>
    convolve('uint8', [6, 2, 2, 2], { dilations: [1, 2, 3, 1], ...EXPLICIT }),
  'a depthwise convolution': () =>
    convolve('int8', [1, 3, 3, 8], { depthwise: true, strides: [1, 2, 2, 1], ...EXPLICIT }),
  'a dilated depthwise convolution': () =>
    convolve('uint8', [1, 3, 2, 8], { depthwise: true, dilations: [1, 2, 2, 1] }),
  'a depthwise convolution with two strides': () =>
    convolve('int8', [1, 3, 2, 4], { depthwise: true, strides: [1, 1, 3, 1] }),
  'a sum': () => binary('Add', 'int8'),
  'a difference': () => binary('Sub', 'uint8'),
  'a product of elements': () => binary('Mul', 'int8'),
  'an average with ties': () => pool('Avg', 'int8', WINDOW),
  'an average of an image, in other levels': () => pool('Avg', 'uint8', { input_scale: 2 }),
  'a maximum': () => pool('Max', 'uint8', WINDOW),
  'a maximum of an image, in other levels': () => pool('Max', 'int8', { input_scale: 0.3 }),
  'a product in dynamic range': () =>
    dynamic('_DynamicRangeMatMul', withZeroRow(), [5, 9], { activation: 'Relu6' }),
  'a product in a symmetric range': () =>
    dynamic('_DynamicRangeMatMul', withZeroRow(), [9, 5], {
      depth_first: true,
      range: 'Symmetric',
      epsilon: 0.01,
    }),
  'a convolution in dynamic range': () =>
    dynamic('_DynamicRangeConv2D', wave([2, 5, 4, 3], 1, 0.4), [4, 3, 3, 3], SAME),
};

/** A traced function from `x` to `y`, an input for it, and what the op itself gives. */
export function traceUse(name: string) {
  const [op, x, rest, inputName = 'input'] = USES[name]();
  const apply = (input: tl.Tensor) => ({ y: privateOps[op]({ [inputName]: input, ...rest }) });
  const inputSignature = [{ name: 'x', dtype: x.dtype, shape: x.shape!.map(() => null) }];
  return { x, y: apply(x).y, traced: tl.trace(apply, { inputSignature }) };
}

/** Another order of rounding may move a few levels by a step. */
export function expectSameLevels(actual: tl.Tensor, wanted: tl.Tensor): void {
  expect([actual.dtype, actual.shape]).toEqual([wanted.dtype, wanted.shape]);
  if (wanted.dtype === 'float32') return expectClose(actual, wanted);
  const [got, want] = [actual, wanted].map(valuesOf);
  const steps = got.map((level, i) => Math.abs(level - want[i])).filter((step) => step > 0);
  expect(new Set(want).size).toBeGreaterThan(3);
  expect(steps.filter((step) => step > 1)).toEqual([]);
  expect(steps.length).toBeLessThanOrEqual(got.length / 50);
}
