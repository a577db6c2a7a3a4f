// Goes between the levels of quantized tensors and the numbers that they stand for.

import type { DType } from '../../base/dtype.js';
import { runOp } from '../../values/dispatch.js';
import { eagerly } from '../../values/lifetime.js';
import { Tensor } from '../../values/tensor.js';
import { unsupported, type FileTensor, type Quantization } from '../file/model-file.js';
import type { Call, Lower } from '../graph/call.js';
import type { Value } from '../graph/value.js';
import { cast, op } from './nodes.js';

export const isByte = (dtype: DType) => dtype === 'int8' || dtype === 'uint8';

export function dequantize(x: Tensor, { scales, zeroPoints, axis }: Quantization): Tensor {
  // The int64 bias of a model with 16-bit activations.
  if (x.dtype === 'int64') return op('Mul', cast(x, 'float32'), scales);
  const along = scales.length > 1 ? axis : -1;
  return runOp('_Dequantize', [x], { scales, zero_points: zeroPoints, axis: along });
}

/** `rows` picks from the first axis of the levels and of their scales, before either is widened. */
export function dequantizeBlocks(value: Value, rows = (all: Tensor) => all): Tensor {
  const { scales, zeroPoints, size } = value.blocks!;
  const perBlock = (part: Value) => {
    const byRow = op('Reshape', part.tensor, [value.dims[0] ?? 1, -1]);
    return op('Reshape', cast(rows(byRow), 'float32'), [-1, 1]);
  };
  const levels = rows(value.tensor);
  const blocks = op('Reshape', cast(levels, 'float32'), [-1, size]);
  const centered = zeroPoints ? op('Sub', blocks, perBlock(zeroPoints)) : blocks;
  return op('Reshape', op('Mul', centered, perBlock(scales)), op('Shape', levels));
}

/** The numbers that a value stands for. */
export function real(value: Value): Tensor {
  if (value.blocks) return dequantizeBlocks(value);
  const { quantization } = value.declared;
  return quantization ? dequantize(value.tensor, quantization) : value.tensor;
}

/** The levels nearest to `x` if `output` is quantized, and otherwise `x`. */
export function quantize(x: Tensor, { quantization, dtype, name }: FileTensor): Tensor {
  if (!quantization || x.dtype !== 'float32') return x;
  const { scales, zeroPoints } = quantization;
  if (scales.length > 1) throw unsupported(`Quantizing '${name}' by channel as the model runs`);
  const [scale, zeroPoint] = [scales[0], zeroPoints[0]];
  if (dtype !== 'int32') return runOp('_Quantize', [x], { T: dtype, scale, zero_point: zeroPoint });
  return cast(op('AddV2', op('Round', op('RealDiv', x, scale)), zeroPoint), dtype);
}

/** An operator that computes on real numbers, whether or not its tensors are quantized. */
export const onReals =
  (compute: (call: Call, ...inputs: Tensor[]) => Tensor): Lower =>
  (call) =>
    quantize(compute(call, real(call.input(0)), ...call.inputs.slice(1).map(real)), call.output());

/** Whether the integer ops take them: they all have one 8-bit dtype, and each has a single scale. */
export const areBytes = (...tensors: FileTensor[]) =>
  tensors.every(
    ({ dtype, quantization }) =>
      isByte(dtype) && dtype === tensors[0].dtype && quantization?.scales.length === 1,
  );

/** The attributes that tell an integer op what a tensor's levels mean. */
export const levelAttrs = (role: string, { quantization }: FileTensor) => ({
  [`${role}_scale`]: quantization!.scales[0],
  [`${role}_zero_point`]: quantization!.zeroPoints[0],
});

/** `compute` of each element. From bytes to bytes, that is a table of its 256 answers. */
export function mapElements(x: Value, output: FileTensor, compute: (x: Tensor) => Tensor): Tensor {
  if (!areBytes(x.declared) || !areBytes(output)) return quantize(compute(real(x)), output);
  const table = eagerly(() => {
    const bits = Uint8Array.from({ length: 256 }, (_, index) => index);
    const levels = Tensor.fromBytes(bits, { dtype: x.dtype });
    return quantize(compute(dequantize(levels, x.declared.quantization!)), output);
  });
  return op('_Int8Lookup', x.tensor, table);
}

/** `x` in the levels of `output`. */
export function requantize(x: Value, output: FileTensor): Tensor {
  const [from, to] = [x.declared, output].map(({ quantization }) => JSON.stringify(quantization));
  if (x.dtype === output.dtype && (from === to || !from || !to)) return x.tensor;
  return mapElements(x, output, (same) => same);
}
