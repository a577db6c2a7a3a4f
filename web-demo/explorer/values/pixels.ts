// Reads a value as pictures.

import { isReal, numberAt, type Value } from './value.js';

export interface Geometry {
  count: number;
  height: number;
  width: number;
  channels: number;
  isChannelsFirst: boolean;
}

const MIN_SIDE = 4;
// Of what is shown as a picture unasked.
const MIN_LIKELY_SIDE = 8;
const MAX_LIKELY_ASPECT = 4;
// A canvas holds no more in every browser.
const MAX_SIDE = 16_384;
const MAX_PIXELS = 2 ** 24;
// As shares of a range: how far a model's picture may stray outside it, at most and on average.
const MAX_OVERSHOOT = 0.4;
const MAX_MEAN_OVERSHOOT = 0.01;
// Of a dark picture, as a share of its brightest value.
const MAX_UNDERSHOOT = 0.05;
const USUAL_RANGES = [
  [0, 1],
  [-1, 1],
  [0, 255],
];

export const isColour = (channels: number) => channels === 3 || channels === 4;
const isFew = (channels: number) => channels === 1 || isColour(channels);

/** As a batch with channels, whichever side those are on. */
function fourSides(shape: readonly number[]): readonly number[] {
  if (shape.length === 2) return [1, ...shape, 1];
  if (shape.length !== 3) return shape;
  return isFew(shape[2]) || shape[0] === 3 ? [1, ...shape] : [...shape, 1];
}

export function geometryOf({ dtype, shape }: Value): Geometry | undefined {
  const sides = fourSides(shape);
  if (sides.length !== 4 || sides.includes(0) || !(isReal(dtype) || dtype === 'bool'))
    return undefined;
  const [count, a, b, c] = sides;
  const isChannelsFirst = !isFew(c) && (isFew(a) || (b === c && a !== b));
  const [height, width, channels] = isChannelsFirst ? [b, c, a] : [a, b, c];
  const fits = [height, width].every((side) => side >= MIN_SIDE && side <= MAX_SIDE);
  if (!fits || height * width > MAX_PIXELS) return undefined;
  return { count, height, width, channels, isChannelsFirst };
}

export function looksLikePicture({ shape }: Value, { height, width }: Geometry): boolean {
  const [short, long] = [Math.min(height, width), Math.max(height, width)];
  const isPlausible = short >= MIN_LIKELY_SIDE && long <= short * MAX_LIKELY_ASPECT;
  return isPlausible && shape.length > 2;
}

/** The values of black and white: a usual pair if the values fill much of it, or else their own. */
function rangeOf(levels: Float32Array): number[] {
  let [low, high] = [Infinity, -Infinity];
  for (const level of levels) {
    if (!Number.isFinite(level)) continue;
    low = Math.min(low, level);
    high = Math.max(high, level);
  }
  if (low >= -MAX_UNDERSHOOT * Math.max(high, 0) && high <= 1) return [0, 1];
  const usual = USUAL_RANGES.find(([black, white]) => {
    const outside = (level: number) => Math.max(black - level, level - white, 0) / (white - black);
    if (high <= (black + white) / 2 || Math.max(outside(low), outside(high)) > MAX_OVERSHOOT)
      return false;
    const sum = levels.reduce(
      (sum, level) => sum + (Number.isFinite(level) ? outside(level) : 0),
      0,
    );
    return sum / levels.length <= MAX_MEAN_OVERSHOOT;
  });
  return usual ?? [low, low < high ? high : low + Math.abs(low)];
}

/** One picture of the batch. If its channels are no colours, one of them in grey. */
export function pixelsOf(value: Value, geometry: Geometry, index: number, channel: number) {
  const { height, width, channels, isChannelsFirst } = geometry;
  const area = height * width;
  const [pixelStride, channelStride] = isChannelsFirst ? [1, area] : [channels, 1];
  const shown = isColour(channels) ? [0, 1, 2] : [channel, channel, channel];
  const levels = new Float32Array(3 * area).map((_, at) => {
    const offset = Math.floor(at / 3) * pixelStride + shown[at % 3] * channelStride;
    return numberAt(value, index * area * channels + offset);
  });
  return { levels, range: rangeOf(levels) };
}

export function toImageData(levels: Float32Array, width: number, [black, white]: number[]) {
  const bytes = new Uint8ClampedArray((levels.length / 3) * 4).fill(255);
  levels.forEach((level, at) => {
    bytes[at + Math.floor(at / 3)] = (255 * (level - black)) / (white - black);
  });
  return new ImageData(bytes, width);
}
