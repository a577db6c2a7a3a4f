// The activation functions of neural networks, softmax, and adding a bias.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { tidy } from '../values/lifetime.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { floatOperand, nameOption } from './arguments.js';
import { add, div, mul, sub } from './math-arithmetic.js';
import { erfc, exp, log, negative, sigmoid, square, tanh } from './math-functions.js';
import { reduceMax, reduceSum } from './reductions.js';

/** The options of `leakyRelu`. */
export interface LeakyReluOptions extends NameOption {
  /** The slope below zero. By default, 0.2. */
  alpha?: number;
}

/** The options of `gelu`. */
export interface GeluOptions extends NameOption {
  /** Whether to use the approximation by `tanh`, as GPT-2 and the first BERT do. */
  approximate?: boolean;
}

/** The options of `silu`. */
export interface SiluOptions extends NameOption {
  /** The factor on `x` inside the sigmoid. By default, 1. */
  beta?: Operand;
}

/** The options of `softmax` and `logSoftmax`. */
export interface SoftmaxOptions extends NameOption {
  /** The axis of the classes. By default, the last. */
  axis?: number;
}

/** The options of `biasAdd`. */
export interface BiasAddOptions extends NameOption {
  /** Whether the channels are the last axis (`'NHWC'`, the default) or axis 1 (`'NCHW'`). */
  dataFormat?: 'NHWC' | 'NCHW';
}

/** `max(x, 0)`. */
export function relu(x: Operand, options?: NameOption): Tensor {
  return runOp('Relu', [x], undefined, nameOption('relu', options));
}

/** `x`, kept between 0 and 6. */
export function relu6(x: Operand, options?: NameOption): Tensor {
  return runOp('Relu6', [x], undefined, nameOption('relu6', options));
}

/** `x` where it is positive, and `alpha * x` elsewhere. */
export function leakyRelu(x: Operand, options: LeakyReluOptions = {}): Tensor {
  const { alpha, name } = checkOptions('leakyRelu', options, 'alpha');
  return runOp('LeakyRelu', [x], { alpha }, name);
}

/** `x` where it is positive, and `exp(x) - 1` elsewhere. */
export function elu(x: Operand, options?: NameOption): Tensor {
  return runOp('Elu', [x], undefined, nameOption('elu', options));
}

/** `elu`, scaled so that a layer keeps a mean of 0 and a variance of 1. */
export function selu(x: Operand, options?: NameOption): Tensor {
  return runOp('Selu', [x], undefined, nameOption('selu', options));
}

/** `log(1 + exp(x))`. */
export function softplus(x: Operand, options?: NameOption): Tensor {
  return runOp('Softplus', [x], undefined, nameOption('softplus', options));
}

/** `x / (1 + |x|)`. */
export function softsign(x: Operand, options?: NameOption): Tensor {
  return runOp('Softsign', [x], undefined, nameOption('softsign', options));
}

/** `x` times the probability that a standard normal value is below it. */
export function gelu(x: Operand, options: GeluOptions = {}): Tensor {
  const { approximate, name } = checkOptions('gelu', options, 'approximate');
  return tidy(() => {
    const input = floatOperand(x, 'x');
    if (!approximate) return mul(mul(input, 0.5), erfc(mul(input, -Math.SQRT1_2)), { name });
    const scale = Math.sqrt(2 / Math.PI);
    const cubic = mul(input, add(mul(square(input), 0.044715 * scale), scale));
    return mul(mul(input, 0.5), add(tanh(cubic), 1), { name });
  });
}

/** `x * sigmoid(beta * x)`, also known as swish. */
export function silu(x: Operand, options: SiluOptions = {}): Tensor {
  const { beta, name } = checkOptions('silu', options, 'beta');
  return tidy(() => {
    const input = floatOperand(x, 'x');
    return mul(input, sigmoid(beta === undefined ? input : mul(input, beta)), { name });
  });
}

/** `log(sigmoid(x))`, accurate for very negative `x` too. */
export function logSigmoid(x: Operand, options?: NameOption): Tensor {
  const name = nameOption('logSigmoid', options);
  return tidy(() => negative(softplus(negative(floatOperand(x, 'x'))), { name }));
}

/** The logits less their largest, so that their exponentials cannot overflow. */
function shiftLogits(logits: Operand, axis: number): Tensor {
  const input = floatOperand(logits, 'logits');
  return sub(input, runOp('StopGradient', [reduceMax(input, { axis, keepDims: true })]));
}

/**
 * Probabilities in proportion to `exp(logits)`, which sum to 1 along one axis.
 *
 * @example
 * tl.softmax([[0, 0], [0, Math.log(3)]]); // [[0.5, 0.5], [0.25, 0.75]]
 */
export function softmax(logits: Operand, options: SoftmaxOptions = {}): Tensor {
  const { axis = -1, name } = checkOptions('softmax', options, 'axis');
  if (axis === -1) return runOp('Softmax', [logits], undefined, name);
  return tidy(() => {
    const weights = exp(shiftLogits(logits, axis));
    return div(weights, reduceSum(weights, { axis, keepDims: true }), { name });
  });
}

/** `log(softmax(logits))`, accurate for tiny probabilities too. */
export function logSoftmax(logits: Operand, options: SoftmaxOptions = {}): Tensor {
  const { axis = -1, name } = checkOptions('logSoftmax', options, 'axis');
  if (axis === -1) return runOp('LogSoftmax', [logits], undefined, name);
  return tidy(() => {
    const shifted = shiftLogits(logits, axis);
    return sub(shifted, log(reduceSum(exp(shifted), { axis, keepDims: true })), { name });
  });
}

/** Adds the vector `bias` along the channel axis of `value`. */
export function biasAdd(value: Operand, bias: Operand, options: BiasAddOptions = {}): Tensor {
  const { dataFormat, name } = checkOptions('biasAdd', options, 'dataFormat');
  return runOp('BiasAdd', [value, bias], { data_format: dataFormat }, name);
}
