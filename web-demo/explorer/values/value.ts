// A tensor as the worker hands it to the page.

import type { DType, SignatureTensor, TensorData } from 'tensorloom';

export type Numbers = Exclude<TensorData, string[]>;

export interface Value {
  dtype: DType;
  shape: number[];
  /** Flat. A complex number takes two places, and a string is its bytes. */
  data: Numbers | Uint8Array[];
  quantization?: SignatureTensor['quantization'];
}

export const sizeOf = (shape: readonly number[]) => shape.reduce((size, side) => size * side, 1);

export const isReal = (dtype: DType) => /float|int/.test(dtype);

/** A resource or a list is only a handle. */
export const hasElements = (dtype: DType) => dtype !== 'resource' && dtype !== 'variant';

/** What a real or bool element stands for. */
export function numberAt({ data, quantization }: Value, index: number): number {
  const level = Number(data[index]);
  return quantization ? quantization.scale * (level - quantization.zeroPoint) : level;
}
