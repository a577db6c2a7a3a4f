// Plain references for the private ops of quantized models.

import * as tl from 'tensorloom';

export type LevelType = 'int8' | 'uint8';

export const privateOps = tl.rawOps as unknown as Record<string, (args: object) => tl.Tensor>;
export const leastOf = (dtype: LevelType) => (dtype === 'int8' ? -128 : 0);
export const sizeOf = (shape: number[]) => shape.reduce((a, b) => a * b, 1);
export const valuesOf = (tensor: tl.Tensor) => Array.from(tensor.data() as ArrayLike<number>);

/** Irregular levels that reach both ends of the dtype. */
export function levelsOf(dtype: LevelType, size: number, seed = 1): number[] {
  let state = seed;
  return Array.from({ length: size }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return leastOf(dtype) + Math.max(0, Math.min(255, ((state >>> 8) % 280) - 12));
  });
}

export function roundToEven(value: number): number {
  const up = Math.round(value);
  return (up - value === 0.5 && up % 2 !== 0 ? up - 1 : up) + 0;
}

export const clamp = (value: number, least: number, greatest: number) =>
  Math.min(greatest, Math.max(least, value));

export interface Geometry {
  input: number[];
  weights: number[];
  depthwise?: boolean;
  stride?: number[];
  dilation?: number[];
  /** Top, bottom, left, right. */
  pads?: number[];
}

export function windowAttrs({ stride = [1, 1], dilation = [1, 1], pads = [0, 0, 0, 0] }: Geometry) {
  return {
    strides: [1, ...stride, 1],
    dilations: [1, ...dilation, 1],
    padding: 'EXPLICIT',
    explicit_paddings: [0, 0, ...pads, 0, 0],
  };
}

/** The sums of a convolution, of values that have had their zero points taken off. */
export function convolve(geometry: Geometry, x: number[], w: number[]) {
  const { depthwise, stride = [1, 1], dilation = [1, 1], pads = [0, 0, 0, 0] } = geometry;
  const [batch, height, width, inputs] = geometry.input;
  const [first, rows, columns, last] = geometry.weights;
  const [outputs, depth] = depthwise ? [last, 1] : [first, last];
  const size = (input: number, taps: number, i: number) =>
    Math.floor((input + pads[2 * i] + pads[2 * i + 1] - (taps - 1) * dilation[i] - 1) / stride[i]) +
    1;
  const shape = [batch, size(height, rows, 0), size(width, columns, 1), outputs];
  const sums = Array.from({ length: sizeOf(shape) }, (_, at) => {
    const output = at % outputs;
    const pixel = Math.floor(at / outputs);
    const row = Math.floor(pixel / shape[2]);
    const group = Math.floor(output / ((outputs * depth) / inputs));
    let sum = 0;
    for (let tap = 0; tap < rows * columns; tap++) {
      const y = (row % shape[1]) * stride[0] + Math.floor(tap / columns) * dilation[0] - pads[0];
      const z = (pixel % shape[2]) * stride[1] + (tap % columns) * dilation[1] - pads[2];
      if (y < 0 || y >= height || z < 0 || z >= width) continue;
      const from = ((Math.floor(row / shape[1]) * height + y) * width + z) * inputs + group * depth;
      const weight = depthwise ? tap * outputs + output : (output * rows * columns + tap) * depth;
      for (let k = 0; k < depth; k++) sum += x[from + k] * w[weight + k];
    }
    return sum;
  });
  return { shape, sums };
}
