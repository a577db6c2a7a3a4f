// Making tensors larger by whole factors.

import { resize } from '../../../ops/image.js';
import { einsum } from '../../../ops/einsum.js';
import { oneHot, range } from '../../../ops/fill.js';
import { tile } from '../../../ops/layout.js';
import { mul } from '../../../ops/math-arithmetic.js';
import { expandDims, reshape, squeeze } from '../../../ops/shape.js';
import { runOp } from '../../../values/dispatch.js';
import type { Tensor } from '../../../values/tensor.js';
import { asDType } from '../precision.js';
import { indicesTo, reshapeTo, sizesOf } from '../shapes.js';
import type { Size } from '../shapes.js';

const times = (size: Size, factor: number) =>
  typeof size === 'number' ? size * factor : mul(size, factor);

/** Each element `count` times over, along an axis. */
export function repeat(x: Tensor, axis: number, count: number): Tensor {
  const sizes = sizesOf(x);
  const multiples = indicesTo(sizes.length + 1).map((each) => (each === axis + 1 ? count : 1));
  const copies = tile(expandDims(x, axis + 1), multiples);
  return reshapeTo(copies, sizes.with(axis, times(sizes[axis], count)));
}

const BY_RESIZE = ['nearest', 'bilinear', 'bicubic', 'area'] as const;
const BY_KERNEL = ['lanczos3', 'lanczos5', 'gaussian', 'mitchellcubic'] as const;

export const INTERPOLATIONS = [...BY_RESIZE, ...BY_KERNEL];

export type Interpolation = (typeof INTERPOLATIONS)[number];

function enlargedSize(images: Tensor, factors: number[]): Size[] {
  const sizes = sizesOf(images);
  return factors.map((factor, i) => times(sizes[i + 1], factor));
}

function byKernel(images: Tensor, factors: number[], kernel_type: string): Tensor {
  const inputs = [images, enlargedSize(images, factors), factors, [0, 0]];
  return runOp('ScaleAndTranslate', inputs, { kernel_type, antialias: false });
}

/** The same as products, which have gradients: what a kernel makes of the identity is its matrix. */
function byMatrices(images: Tensor, factors: number[], kernel: string): Tensor {
  const [rows, columns] = factors.map((factor, i) => {
    const size = sizesOf(images)[i + 1];
    const unit = reshape(oneHot(range(size), size), [1, size, 1, size]);
    return squeeze(byKernel(unit, [factor, 1], kernel), { axis: [0, 2] });
  });
  const taller = einsum('bhwc,yh->bywc', asDType(images, 'float32'), rows);
  return einsum('bywc,xw->byxc', taller, columns);
}

export interface EnlargeOptions {
  halfPixelCenters: boolean;
  needsGradient: boolean;
}

/** For images with their channels last. Only the nearest pixels keep their dtype. */
export function enlarge(
  images: Tensor,
  factors: number[],
  interpolation: Interpolation,
  { halfPixelCenters, needsGradient }: EnlargeOptions,
): Tensor {
  if ((BY_KERNEL as readonly string[]).includes(interpolation)) {
    return (needsGradient ? byMatrices : byKernel)(images, factors, interpolation);
  }
  const size = enlargedSize(images, factors);
  if (interpolation === 'bilinear' || interpolation === 'bicubic') {
    return resize(images, size, { method: interpolation, halfPixelCenters });
  }
  // At a whole factor, a new pixel's area lies within one old pixel.
  return resize(images, size, { method: 'nearest' });
}
