// Chooses among the three ways to multiply by weights: in integers, in dynamic range and in floats.

import { runOp, type OpAttrs } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import type { FileTensor } from '../file/model-file.js';
import type { Value } from '../graph/value.js';
import { outputAttrs, type Activation } from './activation.js';
import { areBytes, dequantize, isByte, levelAttrs, quantize, real } from './levels.js';
import { op } from './nodes.js';

/** A product or a convolution, with its bias and activation. */
export interface Weighted {
  readonly input: Value;
  readonly weights: Value;
  readonly bias: Value | undefined;
  readonly output: FileTensor;
  readonly activation: Activation;
  /** The axis of the weights that has an index for each output. */
  readonly axis: number;
}

export const asSigned = (levels: Tensor) =>
  levels.dtype === 'uint8' ? runOp('Bitcast', [levels], { type: 'int8' }) : levels;

/** Beside float inputs, early writers labelled signed levels as uint8. */
export const signedWeights = (weights: Value) =>
  weights.dtype === 'uint8' ? weights.rearranged('signed', asSigned) : weights.tensor;

export function hasScalesByOutput({ declared: { dtype, quantization } }: Value, axis: number) {
  if (!quantization || !isByte(dtype)) return false;
  const { scales, zeroPoints } = quantization;
  const isShared = zeroPoints.every((each) => each === zeroPoints[0]);
  return isShared && (scales.length === 1 || quantization.axis === axis);
}

export const isSymmetric = (weights: Value, axis: number) =>
  hasScalesByOutput(weights, axis) && weights.declared.quantization!.zeroPoints[0] === 0;

export function isInteger({ input, weights, bias, output, activation, axis }: Weighted): boolean {
  return (
    areBytes(input.declared, output) &&
    weights.dtype === input.dtype &&
    hasScalesByOutput(weights, axis) &&
    (!bias || bias.dtype === 'int32') &&
    activation.range !== undefined
  );
}

export const isDynamicRange = ({ input, weights, axis }: Weighted) =>
  input.dtype === 'float32' && isSymmetric(weights, axis);

/** The interpreter only counts a bias's elements. */
const asVector = (bias: Tensor) => (bias.rank === 1 ? bias : op('Reshape', bias, [-1]));

/** The bias, or zeros, `copies` times over. */
function biasOf({ bias, weights, axis }: Weighted, dtype: 'int32' | 'float32', copies: number) {
  if (!bias) return runOp('Fill', [[copies * weights.dims[axis]], 0], { T: dtype });
  const own = asVector(dtype === 'int32' ? bias.tensor : real(bias));
  return copies > 1 ? op('Tile', own, [copies]) : own;
}

function scalesOf({ weights }: Weighted, copies: number): number[] {
  const { scales } = weights.declared.quantization!;
  return scales.length === 1 ? scales : Array.from({ length: copies }, () => scales).flat();
}

/** What an op for quantized weights is given, apart from the input and the weights. */
export interface QuantizedForm {
  readonly kind: 'MatMul' | 'Conv2D';
  readonly attrs?: OpAttrs;
  /** How a float input is quantized. */
  readonly isAsymmetric: boolean;
  /** How many times the weights' outputs have been repeated. */
  readonly copies?: number;
}

/** For a product that `isInteger` or `isDynamicRange`. */
export function applyQuantized(product: Weighted, x: Tensor, levels: Tensor, form: QuantizedForm) {
  const { input, weights, output, activation } = product;
  const { kind, attrs, isAsymmetric, copies = 1 } = form;
  const scales = scalesOf(product, copies);
  if (isInteger(product)) {
    return runOp(`_Int8${kind}`, [x, levels, biasOf(product, 'int32', copies)], {
      ...attrs,
      ...levelAttrs('input', input.declared),
      weight_scales: scales,
      weight_zero_point: weights.declared.quantization!.zeroPoints[0],
      ...outputAttrs(output, activation),
    });
  }
  const inputs = [x, asSigned(levels), scales, biasOf(product, 'float32', copies)];
  const range = isAsymmetric ? 'Asymmetric' : 'Symmetric';
  const { fusedName } = activation;
  const sums = runOp(`_DynamicRange${kind}`, inputs, { ...attrs, range, activation: fusedName });
  return fusedName ? sums : activation.apply(sums);
}

/** The weights as floats, in the layout that `arrange` gives them. */
export function floatWeights(
  { weights, input }: Pick<Weighted, 'weights' | 'input'>,
  how: string,
  arrange: (weights: Tensor) => Tensor,
): Tensor {
  const { quantization } = weights.declared;
  if (!quantization && !weights.blocks) return weights.rearranged(how, arrange);
  const isMislabelled = input.dtype === 'float32' && quantization?.zeroPoints[0] === 0;
  return arrange(isMislabelled ? dequantize(signedWeights(weights), quantization) : real(weights));
}

/** Adds the bias to float sums, activates them, and quantizes them if the output is quantized. */
export function finish(
  { input, weights, bias, activation, output }: Weighted,
  sums: Tensor,
): Tensor {
  if (!bias) return quantize(activation.apply(sums), output);
  // The interpreter takes an integer bias to be in the units of the sums, whatever it declares.
  const [ofInput, ofWeights] = [input, weights].map(
    ({ declared }) => declared.quantization?.scales,
  );
  const scales =
    bias.dtype.includes('int') && ofInput && ofWeights?.map((each) => each * ofInput[0]);
  const added = scales
    ? dequantize(asVector(bias.tensor), { scales, zeroPoints: [0], axis: 0 })
    : asVector(real(bias));
  return quantize(activation.apply(op('BiasAdd', sums, added)), output);
}
