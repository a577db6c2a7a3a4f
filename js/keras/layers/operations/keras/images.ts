// `keras.ops.image`.

import { invalidArgument } from '../../../../base/errors.js';
import { extractPatches, hsvToRgb, rgbToHsv } from '../../../../ops/image.js';
import { pad, slice } from '../../../../ops/layout.js';
import { mul, sub } from '../../../../ops/math-arithmetic.js';
import { round } from '../../../../ops/math-functions.js';
import { reduceSum } from '../../../../ops/reductions.js';
import { ensureShape, expandDims, reshape, squeeze } from '../../../../ops/shape.js';
import { runOp } from '../../../../values/dispatch.js';
import type { Tensor } from '../../../../values/tensor.js';
import { choiceOf, requireRank, sizesFor, type Sizes } from '../../checks.js';
import {
  cropToProportions,
  extentOf,
  padToProportions,
  resizeImages,
  type ResizeMethod,
} from '../../preprocessing/image/geometry.js';
import { type Size } from '../../shapes.js';
import { asDType } from '../../precision.js';
import { rankOf, sizeOf } from '../axes.js';
import { op, type Arguments } from '../definition.js';
import { floating, isExact } from '../promotion.js';
import { asTensor, type Value } from '../values.js';
import { saturate } from './core.js';
import { withChannelsLast, type Format } from './windows.js';

/** `compute` is given a batch with its channels last, and then the other arguments. */
function imageOp(
  inputs: string,
  settings: Arguments,
  compute: (images: Tensor, ...rest: never[]) => Tensor,
) {
  return op(inputs, { ...settings, dataFormat: null }, (x: Tensor, ...rest: unknown[]) => {
    requireRank(x.shape, 3, 4);
    const format = rest.pop() as Format;
    const apply = (batch: Tensor) =>
      withChannelsLast(batch, format, (images) => compute(images, ...(rest as never[])));
    return rankOf(x) === 4 ? apply(x) : squeeze(apply(expandDims(x, 0)), { axis: 0 });
  });
}

function resize(
  x: Tensor,
  size: number[],
  method: ResizeMethod,
  antialias: boolean,
  crops: boolean,
  pads: boolean,
  fillMode: string,
  fillValue: number,
) {
  choiceOf('fillMode', fillMode, ['constant']);
  if (crops && pads) throw invalidArgument('It cannot both crop and pad to the aspect ratio');
  const framed = crops
    ? cropToProportions(x, size)
    : pads
      ? padToProportions(x, size, fillValue)
      : x;
  const resized = resizeImages(framed, size, method, antialias);
  return resized.dtype === x.dtype
    ? resized
    : saturate(isExact(x) ? round(resized) : resized, x.dtype);
}

const RESIZE = {
  size: undefined,
  interpolation: 'bilinear',
  antialias: false,
  cropToAspectRatio: false,
  padToAspectRatio: false,
  fillMode: 'constant',
  fillValue: 0,
};

function warp(
  x: Tensor,
  transform: Value,
  interpolation: string,
  fillMode: string,
  fillValue: number,
) {
  const rows = reshape(asTensor(transform, 'float32'), [-1, 8]);
  const attrs = { interpolation: interpolation.toUpperCase(), fill_mode: fillMode.toUpperCase() };
  return ensureShape(
    runOp('ImageProjectiveTransformV3', [x, rows, extentOf(x), fillValue], attrs),
    x.shape,
  );
}

function gray(x: Tensor): Tensor {
  if (x.shape!.at(-1) === 1) return x;
  const weighted = mul(floating(x), [0.2989, 0.587, 0.114]);
  return asDType(reduceSum(weighted, { axis: -1, keepDims: true }), x.dtype);
}

function patches(
  x: Tensor,
  size: Sizes,
  strides: Sizes | null,
  rate: Sizes,
  padding: string,
): Tensor {
  const pair = (name: string, given: Sizes) => sizesFor(name, given, 2) as [number, number];
  return extractPatches(x, pair('size', size), {
    strides: pair('strides', strides ?? size),
    rates: pair('dilationRate', rate),
    padding: choiceOf('padding', padding, ['valid', 'same']) === 'same' ? 'SAME' : 'VALID',
  });
}

type Edge = number | null;
type Frame = [top: Edge, left: Edge, bottom: Edge, right: Edge, height: Edge, width: Edge];

const minus = (a: Size, b: Size) =>
  typeof a === 'number' && typeof b === 'number' ? a - b : sub(a, b);

/** The margins before and after each axis of space. Two of them and the target settle the third. */
function marginsOf(x: Tensor, frame: Frame, grows: boolean): Size[][] {
  return [0, 1].map((axis) => {
    const [before, after, target] = [frame[axis], frame[axis + 2], frame[axis + 4]];
    if ([before, after, target].filter((each) => each === null).length !== 1) {
      throw invalidArgument(
        'For each axis, it needs exactly two of the margins and the target size',
      );
    }
    if (target === null) return [before!, after!];
    const size = sizeOf(x, axis + 1);
    const rest = minus(grows ? minus(target, size) : minus(size, target), before ?? after!);
    return [before ?? rest, after ?? rest];
  });
}

const frameSettings = (kind: string) => ({
  ...Object.fromEntries(['top', 'left', 'bottom', 'right'].map((edge) => [edge + kind, null])),
  targetHeight: null,
  targetWidth: null,
});

function crop(x: Tensor, ...frame: Frame): Tensor {
  const margins = marginsOf(x, frame, false);
  const sizes = margins.map(
    ([before, after], axis) => frame[axis + 4] ?? minus(minus(sizeOf(x, axis + 1), before), after),
  );
  return slice(x, [0, margins[0][0], margins[1][0], 0], [-1, ...sizes, -1]);
}

export const IMAGES = {
  Resize: imageOp('images', RESIZE, resize),
  AffineTransform: imageOp(
    'images transform!',
    { interpolation: 'bilinear', fillMode: 'constant', fillValue: 0 },
    warp,
  ),
  ExtractPatches: imageOp(
    'images',
    { size: undefined, strides: null, dilationRate: 1, padding: 'valid' },
    patches,
  ),
  PadImages: imageOp('images', frameSettings('Padding'), (x, ...frame: Frame) =>
    pad(x, [[0, 0], ...marginsOf(x, frame, true), [0, 0]]),
  ),
  CropImages: imageOp('images', frameSettings('Cropping'), crop),
  RGBToGrayscale: imageOp('images', {}, gray),
  RGBToHSV: imageOp('images', {}, rgbToHsv),
  HSVToRGB: imageOp('images', {}, hsvToRgb),
};
