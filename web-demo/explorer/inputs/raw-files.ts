// Makes an input of a file's bytes, or of the samples of a WAV file.

import * as tl from 'tensorloom';

import { bytesPerElement } from '../../../js/base/typed-arrays.js';
import { formatCount, plural } from '../../shared/format.js';
import type { Port } from './feed.js';
import { literal, readCode, Recipe } from './recipe.js';

const MIN_CLIP_SAMPLES = 256;
const OTHER_SOUND = /\.(mp3|m4a|aac|ogg|opus|flac|webm)$/i;
const OTHER_FORMATS = /\.(npz|pkl|pickle|pth?|mat|parquet|tfrecords?|xlsx?|docx?|pdf|mp4|mov)$/i;

function bytesRecipe(file: File, bytes: Uint8Array, dtype: tl.DType): Recipe {
  const isString = dtype === 'string';
  const contents = isString ? `[${readCode(file)}]` : readCode(file);
  const options = isString ? { dtype, shape: [] } : { dtype };
  return new Recipe(
    `tl.Tensor.fromBytes(${contents}, ${literal(options)})`,
    tl.Tensor.fromBytes(isString ? [bytes] : bytes, options),
  );
}

export function rawRecipe(file: File, bytes: Uint8Array, dtype: tl.DType): Recipe {
  if (dtype === 'string') return bytesRecipe(file, bytes, dtype);
  const refuse = (why: string) => new Error(`“${file.name}” ${why}`);
  if (OTHER_SOUND.test(file.name)) throw refuse('is compressed sound. Convert it to a .wav file.');
  if (OTHER_FORMATS.test(file.name))
    throw refuse('is not bare elements. Save its array as a .npy, .json or .csv file.');
  const width = bytesPerElement(dtype);
  if (bytes.length % width === 0) return bytesRecipe(file, bytes, dtype);
  throw refuse(`has ${plural(bytes.length, 'byte')}, but each ${dtype} element takes ${width}.`);
}

/** A recording is seldom just as long as the one clip that a model takes. */
function fitClip(recipe: Recipe, { shape }: Port): Recipe {
  const [wanted, ...others] = shape?.filter((side) => side !== null && side > 1) ?? [];
  if (!wanted || wanted < MIN_CLIP_SAMPLES || others.length > 0) return recipe;
  const excess = recipe.tensor.size! - wanted;
  const isBatch = shape!.includes(null) && excess > 0 && excess % wanted === 0;
  if (excess === 0 || isBatch) return recipe;
  const samples = plural(Math.abs(excess), 'sample');
  recipe.notes.push(excess > 0 ? `Without its last ${samples}.` : `With ${samples} of silence.`);
  if (excess < 0) return recipe.apply('pad', tl.pad, [[0, -excess]]);
  return recipe.apply('slice', tl.slice, [0], [wanted]);
}

/** The mean of its channels, from −1 to 1, at the file's own rate. */
export function wavRecipe(file: File, bytes: Uint8Array, port: Port): Recipe {
  const recipe = bytesRecipe(file, bytes, 'string');
  const decode = (contents: tl.Tensor) => {
    const { audio, sample_rate: rate } = tl.rawOps.DecodeWav({ contents });
    recipe.notes.push(`At the file’s ${formatCount(rate.item())} Hz, not resampled.`);
    return audio;
  };
  recipe.step((x) => `tl.rawOps.DecodeWav({ contents: ${x} }).audio`, decode);
  return fitClip(recipe.apply('reduceMean', tl.reduceMean, { axis: 1 }), port);
}
