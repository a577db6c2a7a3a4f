// Matrix products.

import { runOp } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import { unsupported } from '../file/model-file.js';
import type { Call, Operators } from '../graph/call.js';
import { activationOf } from './activation.js';
import { real } from './levels.js';
import { op, shapeFrom, sizeAlong } from './nodes.js';
import { applyQuantized, finish, floatWeights, isDynamicRange, isInteger } from './weights.js';

export const transposed = (matrix: Tensor) => op('Transpose', matrix, [1, 0]);

/** [..., depth] times [depth, outputs]. */
export const times = (x: Tensor, weights: Tensor) =>
  op(x.rank === 2 ? 'MatMul' : 'BatchMatMulV2', x, weights);

function fullyConnected(call: Call): Tensor {
  const { isShuffled, keepsDims, isAsymmetric, ...options } = call.options({
    activation: 'u8',
    isShuffled: 'bool',
    keepsDims: 'bool',
    isAsymmetric: 'bool',
  });
  if (isShuffled) throw unsupported('The shuffled format of weights');
  const [input, weights, bias] = [call.input(0), call.inputOfRank(1, 2), call.given[2]];
  const activation = activationOf(options.activation);
  const product = { input, weights, bias, activation, output: call.output(), axis: 0 };

  const depth = weights.constant ? weights.dims[1] : sizeAlong(weights.tensor, 1);
  const { rank, shape } = input.tensor;
  const isVector = keepsDims && rank === 1;
  const isInRows = keepsDims ? !isVector : rank === 2 && shape![1] === depth;
  const inRows = (x: Tensor) => (isInRows ? x : op('Reshape', x, shapeFrom(-1, depth)));
  let result: Tensor;
  if (isInteger(product) || isDynamicRange(product)) {
    const form = { kind: 'MatMul', isAsymmetric } as const;
    result = applyQuantized(product, inRows(input.tensor), weights.tensor, form);
  } else {
    const matrix = floatWeights(product, 'transposed', transposed);
    result = finish(product, times(inRows(real(input)), matrix));
  }
  return isVector ? op('Reshape', result, [-1]) : result;
}

function batchMatMul(call: Call): Tensor {
  const { isAsymmetric, ...attrs } = call.options({
    adj_x: 'bool',
    adj_y: 'bool',
    isAsymmetric: 'bool',
  });
  const [input, weights] = [call.input(0), call.input(1)];
  const { dims } = weights;
  const axis = dims.length - (attrs.adj_y ? 2 : 1);
  const activation = activationOf(0);
  const product = { input, weights, bias: undefined, activation, output: call.output(), axis };
  const isOneMatrix =
    dims.length >= 2 &&
    dims.length <= input.dims.length &&
    dims.slice(0, -2).every((size) => size === 1);
  const isQuantized = isInteger(product) || isDynamicRange(product);
  if (!(isQuantized && weights.constant && isOneMatrix && !attrs.adj_x))
    return finish(product, runOp('BatchMatMulV2', [real(input), real(weights)], attrs));
  const levels = weights.rearranged(attrs.adj_y ? 'matrix' : 'transposed_matrix', (stack) => {
    const matrix = op('Reshape', stack, dims.slice(-2));
    return attrs.adj_y ? matrix : transposed(matrix);
  });
  return applyQuantized(product, input.tensor, levels, { kind: 'MatMul', isAsymmetric });
}

export const PRODUCTS: Operators = { FULLY_CONNECTED: fullyConnected, BATCH_MATMUL: batchMatMul };
