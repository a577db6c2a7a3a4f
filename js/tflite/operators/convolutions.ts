// Convolutions. TFLite's filters are [outputs, height, width, inputs].

import { runOp } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import type { Call, Operators } from '../graph/call.js';
import type { Value } from '../graph/value.js';
import { activationOf } from './activation.js';
import { real } from './levels.js';
import { op, paddingOf } from './nodes.js';
import { applyQuantized, finish, floatWeights, isDynamicRange, isInteger } from './weights.js';

export const WINDOW = { padding: 'u8', strideW: 'i32', strideH: 'i32' } as const;
const ACTIVATION_AND_DILATION = {
  activation: 'u8',
  dilationW: ['i32', 1],
  dilationH: ['i32', 1],
} as const;

/** If a PAD only puts zeros around the images: what it is given, and how many it adds. */
function beforePad({ origin, declared }: Value): [Value, number[]] | undefined {
  if (origin?.operator.name !== 'PAD' || origin.inputs.length !== 2) return undefined;
  const [unpadded, pads] = [origin.inputs[0]!, origin.inputs[1]!.numbers];
  const [from, to] = [unpadded.declared, declared].map((each) => JSON.stringify(each.quantization));
  const isSpatial = pads?.length === 8 && [0, 1, 6, 7].every((index) => pads[index] === 0);
  return isSpatial && from === to ? [unpadded, pads] : undefined;
}

function convolution(call: Call, depthwise: boolean): Tensor {
  const options = depthwise
    ? call.options({ ...WINDOW, multiplier: 'i32', ...ACTIVATION_AND_DILATION })
    : { ...call.options({ ...WINDOW, ...ACTIVATION_AND_DILATION }), multiplier: 1 };
  const [input, weights, bias] = [call.input(0), call.inputOfRank(1, 4), call.given[2]];
  const activation = activationOf(options.activation);
  const axis = depthwise ? 3 : 0;
  const product = { input, weights, bias, activation, output: call.output(), axis };
  const window = {
    padding: paddingOf(options.padding),
    strides: [1, options.strideH, options.strideW, 1],
    dilations: [1, options.dilationH, options.dilationW, 1],
  };

  if (isInteger(product) || (isDynamicRange(product) && !depthwise)) {
    const [unpadded = input, pads] = (window.padding === 'VALID' && beforePad(input)) || [];
    const explicit = pads && { padding: 'EXPLICIT', explicit_paddings: pads };
    return applyQuantized(product, unpadded.tensor, weights.tensor, {
      kind: 'Conv2D',
      attrs: { ...window, ...explicit, depthwise: depthwise || undefined },
      isAsymmetric: weights.declared.quantization!.scales.length > 1,
    });
  }
  // TensorFlow's depthwise op wants equal strides. A group for each channel is the same thing.
  if (!depthwise || options.strideH !== options.strideW) {
    const order = depthwise ? [1, 2, 0, 3] : [1, 2, 3, 0];
    const how = depthwise ? 'grouped' : 'HWIO';
    const filter = floatWeights(product, how, (stored) => op('Transpose', stored, order));
    return finish(product, runOp('Conv2D', [real(input), filter], window));
  }
  const [, height, width, outputs] = weights.dims;
  // Some writers get the multiplier wrong, so it is the last resort.
  const channels =
    input.tensor.shape?.[3] ?? input.declared.shape?.[3] ?? outputs / options.multiplier;
  const filter = floatWeights(product, `by_${channels}_channels`, (stored) =>
    op('Reshape', stored, [height, width, channels, -1]),
  );
  return finish(product, runOp('DepthwiseConv2dNative', [real(input), filter], window));
}

/** These filters have TensorFlow's layout. A transposed one starts with the output's shape. */
function convolution3d(call: Call, isTransposed: boolean): Tensor {
  const options = call.options({
    padding: 'u8',
    strideD: 'i32',
    strideW: 'i32',
    strideH: 'i32',
    activation: 'u8',
    dilationD: ['i32', 1],
    dilationW: ['i32', 1],
    dilationH: ['i32', 1],
  });
  const window = {
    padding: paddingOf(options.padding),
    strides: [1, options.strideD, options.strideH, options.strideW, 1],
    dilations: [1, options.dilationD, options.dilationH, options.dilationW, 1],
  };
  const [input, weights] = [call.input(isTransposed ? 2 : 0), call.input(1)];
  const sums = isTransposed
    ? runOp('Conv3DBackpropInputV2', [call.tensor(0), real(weights), real(input)], window)
    : runOp('Conv3D', [real(input), real(weights)], window);
  const [bias, activation] = [call.given[isTransposed ? 3 : 2], activationOf(options.activation)];
  return finish({ input, weights, bias, activation, output: call.output(), axis: 4 }, sums);
}

export const CONVOLUTIONS: Operators = {
  CONV_2D: (call) => convolution(call, false),
  DEPTHWISE_CONV_2D: (call) => convolution(call, true),
  CONV_3D: (call) => convolution3d(call, false),
  CONV_3D_TRANSPOSE: (call) => convolution3d(call, true),
};
