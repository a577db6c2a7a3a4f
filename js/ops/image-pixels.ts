// `tl.image.fromPixels`: the pixels of what a page shows.

import { describeValue, invalidArgument } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import { checkShape } from '../base/shape.js';
import { viewBytes } from '../base/typed-arrays.js';
import { allocate } from '../values/tensor-encode.js';
import type { Tensor } from '../values/tensor.js';
import { requireOneOf } from './arguments.js';
import { notAPicture, readThroughCanvas, type Rgba } from './image-canvas.js';

/**
 * An `ImageData`, `ImageBitmap`, `<img>`, `<canvas>`, `OffscreenCanvas`, `<video>` or `VideoFrame`,
 * described without the DOM's types. Any `{ data, width, height }` with RGBA bytes will do too.
 */
export type PixelSource =
  | { readonly width: number; readonly height: number; readonly data?: ArrayBufferView }
  | { readonly displayWidth: number; readonly displayHeight: number };

/** The options of `fromPixels`. */
export interface FromPixelsOptions {
  /** 1 for grey, 3 for RGB, 4 for RGBA. By default, 3. */
  channels?: 1 | 3 | 4;
}

function dropAlpha(rgba: Uint8Array, rgb: Uint8Array): void {
  // Four pixels at a time, as words.
  const isAligned = (rgba.byteOffset | rgb.byteOffset) % 4 === 0;
  const groups = isAligned ? rgba.length >>> 4 : 0;
  if (groups > 0) {
    const from = new Int32Array(rgba.buffer, rgba.byteOffset, 4 * groups);
    const to = new Int32Array(rgb.buffer, rgb.byteOffset, 3 * groups);
    for (let i = 0, at = 0; i < from.length; i += 4, at += 3) {
      const second = from[i + 1];
      const third = from[i + 2];
      to[at] = (from[i] & 0xffffff) | (second << 24);
      to[at + 1] = ((second >>> 8) & 0xffff) | (third << 16);
      to[at + 2] = ((third >>> 16) & 0xff) | (from[i + 3] << 8);
    }
  }
  for (let i = 16 * groups, at = 12 * groups; i < rgba.length; i += 4, at += 3) {
    rgb[at] = rgba[i];
    rgb[at + 1] = rgba[i + 1];
    rgb[at + 2] = rgba[i + 2];
  }
}

/** With JPEG's weights, 0.299, 0.587 and 0.114. */
function toGrey(rgba: Uint8Array, grey: Uint8Array): void {
  for (let i = 0, at = 0; at < grey.length; i += 4, at++) {
    grey[at] = (19595 * rgba[i] + 38470 * rgba[i + 1] + 7471 * rgba[i + 2] + 32768) >> 16;
  }
}

/**
 * The pixels of a picture, a canvas or a video's current frame, at its natural size, as a `uint8`
 * tensor of shape `[height, width, channels]`.
 *
 * @example
 * const frame = tl.image.resize(tl.image.fromPixels(video), [224, 224]);
 */
export function fromPixels(source: PixelSource, options: FromPixelsOptions = {}): Tensor {
  const { channels = 3 } = checkOptions('fromPixels', options, 'channels');
  requireOneOf('channels', channels, [1, 3, 4]);
  if (typeof source !== 'object' || source === null) throw notAPicture(source);
  const hasData = 'data' in source && 'width' in source;
  const { data, width, height } = hasData ? (source as Rgba) : readThroughCanvas(source);
  const dims = checkShape([height, width, channels], "The picture's size");
  const rgba = viewBytes(data);
  const length = 4 * width * height;
  if (rgba?.length !== length || (data as Uint8Array).length !== length) {
    throw invalidArgument(
      `fromPixels needs ${length} bytes of RGBA for ${width} by ${height} pixels, ` +
        `but data is ${describeValue(data)}${rgba ? ` of ${rgba.length} bytes` : ''}`,
    );
  }
  return allocate('uint8', dims, (items) => {
    const samples = items as Uint8Array;
    if (channels === 4) samples.set(rgba);
    else (channels === 3 ? dropAlpha : toGrey)(rgba, samples);
  });
}
