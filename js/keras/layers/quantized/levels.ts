// Keras's int8 arithmetic. A level q stands for q / scale.

import { customGradient } from '../../../autodiff/custom-gradient.js';
import { countElements } from '../../../base/shape.js';
import { einsum } from '../../../ops/einsum.js';
import { add, div, maximum, minimum, mul } from '../../../ops/math-arithmetic.js';
import { abs, cast, round } from '../../../ops/math-functions.js';
import { matmul } from '../../../ops/matmul.js';
import { reduceMax } from '../../../ops/reductions.js';
import { transpose } from '../../../ops/layout.js';
import { expandDims, reshape, squeeze } from '../../../ops/shape.js';
import { runOp } from '../../../values/dispatch.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Variable } from '../../../variables/variable.js';
import type { EinsumLabels } from '../core/einsum-shapes.js';
import { asDType, widened } from '../precision.js';
import { TOP_LEVEL, type Quantization } from './quantization.js';

/** Gives the greatest magnitude along `axes` the top level. The scales keep those axes. */
export function toLevels(x: Tensor, axes: number[], epsilon: number): [Tensor, scales: Tensor] {
  const scales = div(TOP_LEVEL, add(reduceMax(abs(x), { axis: axes, keepDims: true }), epsilon));
  const levels = maximum(minimum(round(mul(x, scales)), TOP_LEVEL), -TOP_LEVEL);
  return [cast(levels, 'int8'), scales];
}

/** One way of multiplying an input by a kernel. */
export interface Product {
  /** The input's axes that are summed over. */
  readonly axes: number[];
  /** Arranges the input's scales as the output is. */
  align(scales: Tensor): Tensor;
  ofFloats(x: Tensor, kernel: Tensor): Tensor;
  /** In int32. */
  ofLevels(x: Tensor, kernel: Tensor): Tensor;
  /** The input's gradient. */
  back(upstream: Tensor, kernel: Tensor): Tensor;
}

export const matrixProduct = (transposeB = false): Product => ({
  axes: [-1],
  align: (scales) => scales,
  ofFloats: (x, kernel) => matmul(x, kernel, { transposeB }),
  ofLevels: (x, kernel) =>
    runOp('BatchMatMulV3', [x, kernel], { Tout: 'int32', adj_y: transposeB }),
  back: (upstream, kernel) => matmul(upstream, kernel, { transposeB: !transposeB }),
});

/** The axes of an operand that the output lacks. */
export const summedAxes = (operand: readonly string[], output: readonly string[]) =>
  [...operand.keys()].filter((axis) => !output.includes(operand[axis]));

/** Arranges an operand's scales so that they broadcast to the output. */
export function alignScales(scales: Tensor, operand: readonly string[], output: readonly string[]) {
  const summed = summedAxes(operand, output);
  const kept = operand.filter((label) => output.includes(label));
  const order = output.filter((label) => kept.includes(label)).map((label) => kept.indexOf(label));
  const sorted = transpose(summed.length > 0 ? squeeze(scales, { axis: summed }) : scales, {
    perm: order,
  });
  return output.reduce(
    (x, label, axis) => (kept.includes(label) ? x : expandDims(x, axis)),
    sorted,
  );
}

/** The sums as one product of matrices, if the axes lie that way and enough sizes are known. */
function asMatrices(x: Tensor, weights: Tensor, labels: EinsumLabels): Tensor | undefined {
  const { input, kernel, output } = labels;
  const depthRank = summedAxes(kernel, output).length;
  const rowRank = input.length - depthRank;
  const fits =
    String(input.slice(rowRank)) === String(kernel.slice(0, depthRank)) &&
    String(output) === String([...input.slice(0, rowRank), ...kernel.slice(depthRank)]);
  const [sizes, rows] = [weights.shape as number[], x.shape?.slice(0, rowRank) ?? []];
  const isDeep = String(x.shape?.slice(rowRank)) === String(sizes.slice(0, depthRank));
  if (!fits || !isDeep || rows.includes(0) || rows.filter((size) => size === null).length > 1) {
    return undefined;
  }
  const depth = countElements(sizes.slice(0, depthRank));
  const sums = matrixProduct().ofLevels(reshape(x, [-1, depth]), reshape(weights, [depth, -1]));
  return reshape(sums, [...rows.map((size) => size ?? -1), ...sizes.slice(depthRank)]);
}

export function einsumProduct(equation: string, labels: EinsumLabels): Product {
  const { input, output } = labels;
  const [left, right, result] = equation.split(/,|->/);
  const ofFloats = (x: Tensor, kernel: Tensor) => einsum(equation, x, kernel);
  return {
    axes: summedAxes(input, output),
    align: (scales) => alignScales(scales, input, output),
    ofFloats,
    // TensorFlow's Einsum takes no int8.
    ofLevels: (x, kernel) =>
      asMatrices(x, kernel, labels) ??
      cast(ofFloats(cast(x, 'float32'), cast(kernel, 'float32')), 'int32'),
    back: (upstream, kernel) => einsum(`${result},${right}->${left}`, upstream, kernel),
  };
}

/**
 * `x` times an int8 kernel, whose scales broadcast to the result. It is spelled as Keras spells it,
 * which the planner makes one step of. As there, the gradient passes over the rounding of `x`.
 */
export function quantizedProduct(
  product: Product,
  x: Tensor,
  kernel: Variable,
  scales: Variable,
  { epsilon }: Quantization,
): Tensor {
  const wide = widened(x);
  const { dtype } = wide;
  if (epsilon === null) {
    const sums = product.ofFloats(wide, cast(kernel, dtype));
    return asDType(div(sums, asDType(scales.read(), dtype)), x.dtype);
  }
  const multiply = customGradient((input: Tensor) => {
    const [weights, weightScales] = [kernel.read(), asDType(scales.read(), dtype)];
    const [levels, inputScales] = toLevels(input, product.axes, epsilon);
    const sums = cast(product.ofLevels(levels, weights), dtype);
    return {
      value: div(sums, mul(product.align(inputScales), weightScales)),
      gradient: (upstream) => product.back(div(upstream, weightScales), cast(weights, dtype)),
    };
  });
  return asDType(multiply(wide), x.dtype);
}
