// Pooling and resizing.

import { runOp } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import type { Call, Lower, Operators } from '../graph/call.js';
import { activationOf, outputAttrs } from './activation.js';
import { WINDOW } from './convolutions.js';
import { areBytes, levelAttrs, onReals, quantize, real } from './levels.js';
import { cast, op, paddingOf } from './nodes.js';

const pool =
  (operation: 'Max' | 'Avg' | 'L2'): Lower =>
  (call) => {
    const options = call.options({ ...WINDOW, width: 'i32', height: 'i32', activation: 'u8' });
    const activation = activationOf(options.activation);
    const window = {
      padding: paddingOf(options.padding),
      strides: [1, options.strideH, options.strideW, 1],
      ksize: [1, options.height, options.width, 1],
    };
    const [x, output] = [call.input(0), call.output()];
    if (operation !== 'L2' && activation.range && areBytes(x.declared, output)) {
      const levels = { ...levelAttrs('input', x.declared), ...outputAttrs(output, activation) };
      return runOp('_Int8Pool', [x.tensor], { operation, ...window, ...levels });
    }
    const pooled =
      operation === 'L2'
        ? op('Sqrt', runOp('AvgPool', [op('Square', real(x))], window))
        : runOp(`${operation}Pool`, [real(x)], window);
    return quantize(activation.apply(pooled), output);
  };

const SAMPLING = { align_corners: 'bool', half_pixel_centers: 'bool' } as const;

function resizeBilinear(call: Call, x: Tensor): Tensor {
  const attrs = call.options({ height: 'unused', width: 'unused', ...SAMPLING });
  const resized = runOp('ResizeBilinear', [x, call.tensor(1)], attrs);
  // TensorFlow's result is float32 for whole numbers too.
  return cast(x.dtype.includes('int') ? op('Floor', op('AddV2', resized, 0.5)) : resized, x.dtype);
}

export const IMAGES: Operators = {
  AVERAGE_POOL_2D: pool('Avg'),
  MAX_POOL_2D: pool('Max'),
  L2_POOL_2D: pool('L2'),
  RESIZE_BILINEAR: onReals(resizeBilinear),
  RESIZE_NEAREST_NEIGHBOR: (call) =>
    runOp('ResizeNearestNeighbor', call.tensors, call.options(SAMPLING)),
};
