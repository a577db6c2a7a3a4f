// TensorFlow's own ops, which a Keras 2 file can name directly.

import { effectsOf } from '../../../../registry/op-effects.js';
import {
  findSignature,
  lengthAttrOf,
  listOps,
  type Signature,
} from '../../../../registry/op-signature.js';
import { applyOp, type OpAttrs, type OpInput } from '../../../../values/dispatch.js';
import { camelCase } from '../../../engine/config.js';
import { listOf } from '../axes.js';
import { op, type Definition } from '../definition.js';
import { plainNumbers } from '../values.js';

/** These declare no effects, but read files or steer a graph. */
const NOT_A_FUNCTION =
  /File|Restore|Placeholder|^(_|Ref)|^(Switch|Merge|Enter|Exit|NextIteration|LoopCond)$/;

/** The op's signature, if its outputs follow from its inputs alone and it touches nothing else. */
export function pureSignature(name: string): Signature | undefined {
  const signature = !NOT_A_FUNCTION.test(name) && listOps().includes(name) && findSignature(name);
  if (!signature) return undefined;
  const { isStateful, inputArg, outputArg, attr } = signature.def;
  const { state, isRandom, isObservable } = effectsOf(name);
  const isPure = !isStateful && state === 'none' && !isRandom && !isObservable;
  const holdsState = [...inputArg, ...outputArg].some(
    ({ type, isRef }) => isRef || type === 'resource',
  );
  const callsFunctions = attr.some(({ type }) => type.includes('func'));
  const computes = inputArg.length > 0 && outputArg.length > 0;
  return isPure && computes && !holdsState && !callsFunctions ? signature : undefined;
}

/** With the names of the op's own inputs and attributes, in camel case. */
export function rawDefinition({ name, def }: Signature): Definition {
  const inputs = def.inputArg.map((arg) => `${camelCase(arg.name)}!`).join(' ');
  const settings = Object.fromEntries(def.attr.map((attr) => [camelCase(attr.name), null]));
  return op(inputs, settings, (...args: unknown[]) => {
    const operands = def.inputArg.map((arg, i) =>
      plainNumbers(lengthAttrOf(arg) ? listOf(args[i]) : args[i]),
    );
    const values = args.slice(operands.length);
    const given = def.attr.map((attr, i) => [attr.name, values[i] ?? undefined]);
    const outputs = applyOp(name, operands as OpInput[], Object.fromEntries(given) as OpAttrs);
    return outputs.length === 1 ? outputs[0] : outputs;
  });
}

/** The functions that only apply an op, under the names of its own arguments. */
export const RAW_FUNCTIONS: Record<string, string> = {
  batch_to_space: 'BatchToSpaceND',
  bitcast: 'Bitcast',
  broadcast_dynamic_shape: 'BroadcastArgs',
  'compat.v1.batch_to_space_nd': 'BatchToSpaceND',
  'compat.v1.image.resize_area': 'ResizeArea',
  'compat.v1.image.resize_bicubic': 'ResizeBicubic',
  'compat.v1.image.resize_bilinear': 'ResizeBilinear',
  'compat.v1.image.resize_nearest_neighbor': 'ResizeNearestNeighbor',
  'compat.v1.nn.depthwise_conv2d_native': 'DepthwiseConv2dNative',
  dynamic_partition: 'DynamicPartition',
  dynamic_stitch: 'DynamicStitch',
  ensure_shape: 'EnsureShape',
  'image.combined_non_max_suppression': 'CombinedNonMaxSuppression',
  'linalg.band_part': 'MatrixBandPart',
  'linalg.inv': 'MatrixInverse',
  'linalg.slogdet': 'LogMatrixDeterminant',
  'linalg.solve': 'MatrixSolve',
  'linalg.tensor_diag': 'Diag',
  'linalg.tensor_diag_part': 'DiagPart',
  'linalg.triangular_solve': 'MatrixTriangularSolve',
  'math.betainc': 'Betainc',
  'math.digamma': 'Digamma',
  'math.igamma': 'Igamma',
  'math.igammac': 'Igammac',
  'math.invert_permutation': 'InvertPermutation',
  'math.lgamma': 'Lgamma',
  'math.multiply_no_nan': 'MulNoNan',
  'math.ndtri': 'Ndtri',
  'math.nextafter': 'NextAfter',
  'math.polygamma': 'Polygamma',
  'math.segment_max': 'SegmentMax',
  'math.segment_mean': 'SegmentMean',
  'math.segment_min': 'SegmentMin',
  'math.segment_prod': 'SegmentProd',
  'math.segment_sum': 'SegmentSum',
  'math.unsorted_segment_max': 'UnsortedSegmentMax',
  'math.unsorted_segment_min': 'UnsortedSegmentMin',
  'math.unsorted_segment_prod': 'UnsortedSegmentProd',
  'math.unsorted_segment_sum': 'UnsortedSegmentSum',
  'math.xdivy': 'Xdivy',
  'math.xlog1py': 'Xlog1py',
  'math.xlogy': 'Xlogy',
  'math.zeta': 'Zeta',
  'nn.local_response_normalization': 'LRN',
  rank: 'Rank',
  scatter_nd: 'ScatterNd',
  shape: 'Shape',
  'signal.fft': 'FFT',
  'signal.fft2d': 'FFT2D',
  'signal.fft3d': 'FFT3D',
  'signal.ifft': 'IFFT',
  'signal.ifft2d': 'IFFT2D',
  'signal.ifft3d': 'IFFT3D',
  size: 'Size',
  space_to_batch: 'SpaceToBatchND',
  space_to_batch_nd: 'SpaceToBatchND',
  'strings.as_string': 'AsString',
  'strings.join': 'StringJoin',
  'strings.length': 'StringLength',
  'strings.lower': 'StringLower',
  'strings.regex_full_match': 'RegexFullMatch',
  'strings.regex_replace': 'RegexReplace',
  'strings.strip': 'StringStrip',
  'strings.substr': 'Substr',
  'strings.to_hash_bucket_fast': 'StringToHashBucketFast',
  'strings.to_number': 'StringToNumber',
  'strings.upper': 'StringUpper',
  tensor_scatter_nd_add: 'TensorScatterAdd',
  tensor_scatter_nd_max: 'TensorScatterMax',
  tensor_scatter_nd_min: 'TensorScatterMin',
  tensor_scatter_nd_sub: 'TensorScatterSub',
  tensor_scatter_nd_update: 'TensorScatterUpdate',
  truncatediv: 'TruncateDiv',
  truncatemod: 'TruncateMod',
  unique: 'Unique',
  unique_with_counts: 'UniqueWithCounts',
};
