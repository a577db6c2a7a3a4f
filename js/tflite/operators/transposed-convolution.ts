// Transposed convolutions: TFLite's own, and MediaPipe's.

import { runOp, type Operand } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import { structOfInts } from '../file/custom-options.js';
import type { Call } from '../graph/call.js';
import { activationOf } from './activation.js';
import { WINDOW } from './convolutions.js';
import { real } from './levels.js';
import { op, paddingOf, shapeFrom, sizeAlong } from './nodes.js';
import { applyQuantized, finish, floatWeights, isDynamicRange, isInteger } from './weights.js';
import type { Weighted } from './weights.js';

type Padding = 'SAME' | 'VALID';

/**
 * The outputs at one offset within a stride come from an ordinary convolution with every
 * `stride`th tap, backwards. This gives the filters of all the offsets, one after another.
 */
function filtersByOffset(filter: Tensor, stride: number, zero: number): Tensor {
  const [outputs, height, width, inputs] = filter.shape as number[];
  const [rows, columns] = [height, width].map((size) => Math.ceil(size / stride));
  const missing = [0, rows * stride - height, columns * stride - width, 0];
  const padded = op(
    'PadV2',
    filter,
    missing.map((count) => [0, count]),
    zero,
  );
  const split = op('Reshape', padded, [outputs, rows, stride, columns, stride, inputs]);
  const sorted = op('Transpose', op('ReverseV2', split, [1, 3]), [2, 4, 0, 1, 3, 5]);
  return op('Reshape', sorted, [-1, rows, columns, inputs]);
}

function withQuantizedWeights(product: Weighted, shape: Tensor, stride: number, padding: Padding) {
  const { input, weights } = product;
  const sizes = weights.dims.slice(1, 3);
  const zero = weights.declared.quantization!.zeroPoints[0];
  const filters = weights.rearranged(`stride_${stride}_around_${zero}`, (stored) =>
    filtersByOffset(stored, stride, zero),
  );
  // Without padding, the output may go on past the reach of the last input.
  const beyond = padding === 'VALID' && stride > 1 ? 1 : 0;
  const pads = sizes.map((size) => Math.ceil(size / stride) - 1).flatMap((n) => [n, n + beyond]);
  const byOffset = applyQuantized(product, input.tensor, filters, {
    kind: 'Conv2D',
    attrs: { strides: [1, 1, 1, 1], padding: 'EXPLICIT', explicit_paddings: [0, 0, ...pads, 0, 0] },
    isAsymmetric: true,
    copies: stride * stride,
  });
  const whole = stride > 1 ? runOp('DepthToSpace', [byOffset], { block_size: stride }) : byOffset;
  const lastStart = op('Mul', op('Sub', op('Shape', input.tensor), 1), stride);
  const excess = op('Sub', op('AddV2', lastStart, [0, ...sizes, 0]), shape);
  const margins = op('Mul', op('FloorDiv', op('Maximum', excess, 0), 2), [0, 1, 1, 0]);
  const begin: Operand = padding === 'SAME' ? margins : [0, 0, 0, 0];
  return op('Slice', whole, begin, shape);
}

function convolve(product: Weighted, size: Tensor, [down, across]: number[], padding: Padding) {
  const { input, weights } = product;
  // The batch is the input's, whatever the file says.
  const [height, width] = [1, 2].map((axis) => op('GatherV2', size, axis, 0));
  const shape = shapeFrom(sizeAlong(input.tensor, 0), height, width, weights.dims[0]);
  const tiles = down === across && down >= 1 && down <= Math.min(...weights.dims.slice(1, 3));
  if (tiles && weights.constant && (isInteger(product) || isDynamicRange(product)))
    return withQuantizedWeights(product, shape, down, padding);
  const filter = floatWeights(product, 'HWOI', (stored) => op('Transpose', stored, [1, 2, 0, 3]));
  const attrs = { strides: [1, down, across, 1], padding };
  return finish(product, runOp('Conv2DBackpropInput', [shape, filter, real(input)], attrs));
}

function productOf(call: Call, [input, bias]: number[], activation: number): Weighted {
  return {
    input: call.input(input),
    weights: call.inputOfRank(1, 4),
    bias: call.given[bias],
    activation: activationOf(activation),
    output: call.output(),
    axis: 0,
  };
}

export function transposeConv(call: Call): Tensor {
  const { padding, strideH, strideW, activation } = call.options({ ...WINDOW, activation: 'u8' });
  const product = productOf(call, [2, 3], activation);
  return convolve(product, call.tensor(0), [strideH, strideW], paddingOf(padding));
}

/** MediaPipe's, which works out the size of its output. */
export function transposeConvWithBias(call: Call): Tensor {
  const [code, strideW, strideH] = structOfInts(call.operator.customOptions, 3);
  const padding = paddingOf(code - 1);
  const product = productOf(call, [0, 2], 0);
  const [, height, width] = product.weights.dims;
  const size = op('Shape', product.input.tensor);
  const spread = op('Mul', size, [1, strideH, strideW, 1]);
  const overhang = [0, height - strideH, width - strideW, 0];
  const whole = padding === 'SAME' ? spread : op('AddV2', spread, overhang);
  return convolve(product, whole, [strideH, strideW], padding);
}
