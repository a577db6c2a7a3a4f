// Functions that reorder, crop, repeat or pad a tensor's elements.

import { runOp, type NameOption, type Operand } from '../values/dispatch.js';
import type { Tensor } from '../values/tensor.js';
import { checkOptions } from '../base/options.js';
import { nameOption, shapeOf } from './arguments.js';
import { range } from './fill.js';
import { rank } from './shape.js';

/** Options of {@link transpose}. */
export interface TransposeOptions extends NameOption {
  /** Axis `i` of the result is axis `perm[i]` of the input. The default reverses the axes. */
  perm?: Operand;
  /** Whether to conjugate complex elements too. */
  conjugate?: boolean;
}

function reversedAxes(x: Operand): Operand {
  const shape = shapeOf(x);
  return shape ? shape.map((_, axis) => shape.length - 1 - axis) : reverse(range(rank(x)), [0]);
}

/**
 * `x` with its axes in another order.
 *
 * @example
 * tl.transpose([[1, 2, 3]]); // [[1], [2], [3]]
 * tl.transpose(images, { perm: [0, 3, 1, 2] }); // channels first
 */
export function transpose(x: Operand, options: TransposeOptions = {}): Tensor {
  checkOptions('transpose', options, 'perm', 'conjugate');
  const { perm = reversedAxes(x), conjugate, name = 'transpose' } = options;
  return runOp(conjugate ? 'ConjugateTranspose' : 'Transpose', [x, perm], undefined, name);
}

/** The permutation that undoes `perm`: `result[perm[i]] = i`. */
export function invertPermutation(perm: Operand, options: NameOption = {}): Tensor {
  const { name } = checkOptions('invertPermutation', options);
  return runOp('InvertPermutation', [perm], undefined, name);
}

/** `x` with its elements in reverse order along each axis in the vector `axes`. */
export function reverse(x: Operand, axes: Operand, options: NameOption = {}): Tensor {
  return runOp('ReverseV2', [x, axes], undefined, checkOptions('reverse', options).name);
}

/**
 * `x` rotated by `shift` places along `axis`. Both may be vectors, to rotate along several axes.
 *
 * @example
 * tl.roll([1, 2, 3, 4], 1, 0); // [4, 1, 2, 3]
 */
export function roll(x: Operand, shift: Operand, axis: Operand, options?: NameOption): Tensor {
  return runOp('Roll', [x, shift, axis], undefined, nameOption('roll', options));
}

/** Options of {@link reverseSequence}. */
export interface ReverseSequenceOptions extends NameOption {
  /** The axis that is reversed. The default is 1. */
  seqAxis?: number;
  /** The axis along which `seqLengths` lie. The default is 0. */
  batchAxis?: number;
}

/**
 * `x` with the first `seqLengths[i]` elements of each sequence `i` in reverse order.
 *
 * @example
 * tl.reverseSequence([[1, 2, 3], [4, 5, 6]], [2, 3]); // [[2, 1, 3], [6, 5, 4]]
 */
export function reverseSequence(
  x: Operand,
  seqLengths: Operand,
  options: ReverseSequenceOptions = {},
): Tensor {
  checkOptions('reverseSequence', options, 'seqAxis', 'batchAxis');
  const { seqAxis = 1, batchAxis, name } = options;
  return runOp(
    'ReverseSequence',
    [x, seqLengths],
    { seq_dim: seqAxis, batch_dim: batchAxis },
    name,
  );
}

/**
 * The block of `x` that starts at `begin` and has shape `size`, in which -1 means up to the end.
 *
 * @example
 * tl.slice([[1, 2, 3], [4, 5, 6]], [0, 1], [-1, 2]); // [[2, 3], [5, 6]]
 */
export function slice(x: Operand, begin: Operand, size: Operand, options: NameOption = {}): Tensor {
  return runOp('Slice', [x, begin, size], undefined, checkOptions('slice', options).name);
}

/**
 * `x` repeated `multiples[i]` times along each axis `i`.
 *
 * @example
 * tl.tile([[1, 2]], [2, 2]); // [[1, 2, 1, 2], [1, 2, 1, 2]]
 */
export function tile(x: Operand, multiples: Operand, options: NameOption = {}): Tensor {
  return runOp('Tile', [x, multiples], undefined, checkOptions('tile', options).name);
}

/** `x` repeated along new leading axes, and those of size 1, until it has `shape`. */
export function broadcastTo(x: Operand, shape: Operand, options: NameOption = {}): Tensor {
  return runOp('BroadcastTo', [x, shape], undefined, checkOptions('broadcastTo', options).name);
}

/** Options of {@link pad}. */
export interface PadOptions extends NameOption {
  /** The scalar to pad with. The default is zero, `false` or the empty string. */
  constantValues?: Operand;
  /** The other modes mirror `x` into the border: `'SYMMETRIC'` with its edge, `'REFLECT'` without. */
  mode?: 'CONSTANT' | 'REFLECT' | 'SYMMETRIC';
}

/**
 * `x` with a border. `paddings` has a pair for each axis: how much goes before, and how much after.
 *
 * @example
 * tl.pad([[1, 2]], [[1, 0], [0, 1]]); // [[0, 0, 0], [1, 2, 0]]
 */
export function pad(x: Operand, paddings: Operand, options: PadOptions = {}): Tensor {
  checkOptions('pad', options, 'constantValues', 'mode');
  const { constantValues, mode = 'CONSTANT', name } = options;
  if (mode !== 'CONSTANT') return runOp('MirrorPad', [x, paddings], { mode }, name);
  if (constantValues === undefined) return runOp('Pad', [x, paddings], undefined, name);
  return runOp('PadV2', [x, paddings, constantValues], undefined, name);
}

/** The option that says in which order a batch of images has its axes. */
export interface DataFormatOption extends NameOption {
  /** `'NHWC'`, the default, is `[batch, height, width, channels]`; `'NCHW'` has channels second. */
  dataFormat?: 'NHWC' | 'NCHW';
}

/** Spreads each pixel's channels over a square of `blockSize` by `blockSize` pixels. */
export function depthToSpace(
  x: Operand,
  blockSize: number,
  options: DataFormatOption = {},
): Tensor {
  const { dataFormat, name } = checkOptions('depthToSpace', options, 'dataFormat');
  return runOp('DepthToSpace', [x], { block_size: blockSize, data_format: dataFormat }, name);
}

/** Moves each square of `blockSize` by `blockSize` pixels into the channels of one pixel. */
export function spaceToDepth(
  x: Operand,
  blockSize: number,
  options: DataFormatOption = {},
): Tensor {
  const { dataFormat, name } = checkOptions('spaceToDepth', options, 'dataFormat');
  return runOp('SpaceToDepth', [x], { block_size: blockSize, data_format: dataFormat }, name);
}

/**
 * Pads the axes after the first with zeros, cuts them into blocks of `blockShape`, and makes each
 * place within a block a batch of its own.
 *
 * @example
 * tl.spaceToBatch([[1, 2, 3]], [2], [[0, 1]]); // [[1, 3], [2, 0]]
 */
export function spaceToBatch(
  x: Operand,
  blockShape: Operand,
  paddings: Operand,
  options?: NameOption,
): Tensor {
  return runOp(
    'SpaceToBatchND',
    [x, blockShape, paddings],
    undefined,
    nameOption('spaceToBatch', options),
  );
}

/** Undoes {@link spaceToBatch}. `crops` is what to cut off, as `paddings` was what to add. */
export function batchToSpace(
  x: Operand,
  blockShape: Operand,
  crops: Operand,
  options?: NameOption,
): Tensor {
  return runOp(
    'BatchToSpaceND',
    [x, blockShape, crops],
    undefined,
    nameOption('batchToSpace', options),
  );
}
