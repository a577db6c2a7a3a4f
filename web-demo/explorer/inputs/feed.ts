// What the page knows of a model's input, and what the visitor has given for it.

import type { DType, Shape } from 'tensorloom';

import { isReal } from '../values/value.js';

export const FILLS = {
  drawing: 'Drawing',
  text: 'Text',
  example: 'tf.Example',
  values: 'Values',
  file: 'File',
  random: 'Random',
  ones: 'Ones',
  zeros: 'Zeros',
};
export type Fill = keyof typeof FILLS;

export const READINGS = {
  npy: 'NumPy array',
  values: 'JSON or numbers',
  text: 'Text',
  picture: 'Picture',
  wav: 'WAV samples',
  bytes: 'Raw bytes',
};
export type Reading = keyof typeof READINGS;

/** A pixel's level, from 0 to 255, becomes (level − offset) / divisor. */
export const SCALINGS = {
  '0 to 255': { offset: 0, divisor: 1 },
  '0 to 1': { offset: 0, divisor: 255 },
  '−1 to 1': { offset: 127.5, divisor: 127.5 },
  '−128 to 127': { offset: 128, divisor: 1 },
  'ImageNet, normalized': { offset: [123.675, 116.28, 103.53], divisor: [58.395, 57.12, 57.375] },
  'ImageNet, BGR (Caffe)': { offset: [103.939, 116.779, 123.68], divisor: 1, isBgr: true },
};
export type Scaling = keyof typeof SCALINGS;

export interface PictureSettings {
  /** Height and width, where the model leaves them open. Empty for the picture's own. */
  size: string;
  fit: 'stretch' | 'crop' | 'pad';
  method: 'bilinear' | 'area' | 'nearest' | 'bicubic';
  scaling: Scaling;
  isInverted: boolean;
}

/** What was given for each fill is kept, so that trying another loses nothing. */
export interface Feed {
  /** Differs after each change. */
  revision: number;
  fill: Fill;
  values: string;
  text: string;
  example: string;
  /** For what has no shape of its own. */
  shape: string;
  file?: File;
  reading: Reading;
  /** As paths of SVG, on a square of `PAD_SIDE`. */
  strokes: string[];
  picture: PictureSettings;
}

export const PAD_SIDE = 280;
export const PEN_WIDTH = 20;

/** How an input holds a picture. */
export interface PictureForm {
  height: number | null;
  width: number | null;
  channels: 1 | 3 | 4;
  /** A letter for each axis, as in `NHWC`. `F` is all the pixels in one row. */
  layout: string;
}

/** The features that a model parses from a `tf.train.Example`, with the length of each. */
export type Features = Map<string, { dtype: DType; length: number }>;

export interface Port {
  key: string;
  dtype: DType;
  shape: Shape;
  picture?: PictureForm;
  features?: Features;
}

export function fillsOf({ dtype, picture }: Port): Fill[] {
  if (dtype === 'string') return ['text', 'example', 'values', 'file'];
  return [...(picture ? (['drawing'] as const) : []), 'values', 'file', 'random', 'ones', 'zeros'];
}

export function readingsOf({ dtype, picture }: Port): Reading[] {
  const isOffered: Partial<Record<Reading, boolean>> = {
    text: dtype === 'string',
    picture: !!picture,
    wav: dtype === 'float32',
  };
  return (Object.keys(READINGS) as Reading[]).filter((reading) => isOffered[reading] ?? true);
}

export function scalingsOf({ dtype, picture }: Port): Scaling[] {
  const all = Object.keys(SCALINGS) as Scaling[];
  if (dtype.includes('float'))
    return all.filter((name) => picture?.channels === 3 || !name.startsWith('ImageNet'));
  if (dtype === 'int8') return ['−128 to 127'];
  return dtype.startsWith('u') ? ['0 to 255'] : ['0 to 255', '−128 to 127'];
}

export const isPictureFile = ({ name, type }: File) =>
  type.startsWith('image/') || /\.(jpe?g|png|gif|bmp|webp|avif|heic|tiff?)$/i.test(name);

/** What a file most likely holds for that input. A string input takes most files as they are. */
export function readingOf(file: File, { dtype }: Port): Reading {
  if (/\.npy$/i.test(file.name)) return 'npy';
  if (/\.json$/i.test(file.name)) return 'values';
  if (/\.(csv|tsv|txt)$/i.test(file.name)) return dtype === 'string' ? 'text' : 'values';
  if (!isReal(dtype) && dtype !== 'bool') return 'bytes';
  if (isPictureFile(file)) return 'picture';
  return /\.wav$/i.test(file.name) ? 'wav' : 'bytes';
}

export const withFile = (file: File, port: Port): Partial<Feed> => ({
  fill: 'file',
  file,
  reading: readingOf(file, port),
});

/** Whether a file that was dropped beside the input's field can only be meant as an input like it. */
function isMeantFor(file: File, { dtype, picture }: Port): boolean {
  if (isPictureFile(file)) return !!picture || dtype === 'string';
  if (/\.wav$/i.test(file.name)) return dtype === 'string' || dtype === 'float32';
  return /\.npy$/i.test(file.name);
}

/** The index of the input for such a file: the one that it is named after, or else the first. */
export function inputFor(file: File, ports: readonly Port[]): number {
  const stem = file.name.replace(/\.\w+$/, '');
  const fitting = ports.filter((port) => isMeantFor(file, port));
  return ports.indexOf(fitting.find(({ key }) => key.replace(/:0$/, '') === stem) ?? fitting[0]);
}
