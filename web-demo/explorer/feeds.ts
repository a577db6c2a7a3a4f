// The values that a model is run on.

import * as tl from 'tensorloom';

import { parseJson, parseShape } from '../shared/format.js';

export interface Feed {
  key: string;
  fill: 'random' | 'ones' | 'zeros' | 'json';
  /** For every fill but `json`. */
  shape: string;
  json: string;
}

const IMAGE_SIDE = 64;

/** Something that most models accept. */
export function suggestFeed(key: string, { dtype, shape }: tl.SignatureTensor): Feed {
  const isImageSide = (axis: number) => shape?.length === 4 && (axis === 1 || axis === 2);
  const sizes = (shape ?? [1]).map((size, axis) => size ?? (isImageSide(axis) ? IMAGE_SIDE : 1));
  if (dtype === 'string') {
    const json = JSON.stringify(sizes.reduce<unknown>((inner) => [inner], 'hello world'));
    return { key, fill: 'json', shape: sizes.join(', '), json };
  }
  return {
    key,
    fill: dtype.includes('float') ? 'random' : 'ones',
    shape: sizes.join(', '),
    json: '',
  };
}

export function makeTensor({ key, fill, shape, json }: Feed, dtype: tl.DType): tl.Tensor {
  if (fill === 'json') return tl.tensor(parseJson(json, `The value of ${key}`), { dtype });
  const sizes = parseShape(shape);
  if (fill !== 'random') return tl[fill](sizes, { dtype });
  // Whole numbers are often ids, so they stay small.
  return tl.cast(tl.mul(tl.random.uniform(sizes), dtype.includes('int') ? 10 : 1), dtype);
}
