/**
 * Loading and running, with the common ops only, in a much smaller download.
 * @module tensorloom/lite
 */

import './wasm/editions/lite.js';

export type { Build } from './platform/builds.js';
export { init, runtimeInfo, type InitOptions, type RuntimeInfo } from './wasm/init.js';
export { OpError, type ErrorCode } from './base/errors.js';

export type { DataTypeName, DType } from './base/dtype.js';
export type { Operand } from './values/operand.js';
export type { PlainValue } from './base/plain-value.js';
export type { NestedElements, TensorData } from './values/tensor-decode.js';
export { Tensor, type Device, type Shape } from './values/tensor.js';
export { dispose, keep, memory, tidy, type MemoryInfo } from './values/lifetime.js';
export * from './ops/creation.js';

export { Graph } from './values/graph.js';
export { Operation, type NodeDef } from './values/operation.js';
export { Session, type SessionOptions } from './run/session.js';
export type { Placement } from './run/placement.js';
export type { RunLimits } from './run/run-limits.js';
export type { Feeds, Fetches } from './run/run-arguments.js';
export { profile, type NodeProfile, type Profile } from './run/profile.js';

export type { FileSource } from './platform/locate.js';
export type { LoadProgress } from './files/transfer.js';
export { loadModel, type LoadModelOptions } from './model/load/load-model.js';
export { Model, type ModelInputs } from './model/model.js';
export type { RunOptions } from './model/model-call.js';
export type { Signature, SignatureTensor } from './model/signature.js';
export type { Variable } from './variables/variable.js';
export { listOps } from './registry/op-signature.js';
export { rawOps } from './ops/raw-ops.js';

export type { NameOption } from './values/dispatch.js';
export { logSoftmax, relu, relu6, softmax } from './ops/activations.js';
export { avgPool, conv2d, depthwiseConv2d, maxPool } from './ops/convolution.js';
export { einsum } from './ops/einsum.js';
export { fill, oneHot, onesLike, range, zerosLike } from './ops/fill.js';
export * from './ops/gather.js';
/** Operations on images. */
export * as image from './ops/image-common.js';
export { concat, split, stack, unstack } from './ops/join-split.js';
export { broadcastTo, pad, reverse, slice, tile, transpose } from './ops/layout.js';
export { booleanMask } from './ops/mask.js';
export {
  add,
  addN,
  clipByValue,
  div,
  divide,
  divideNoNan,
  floorDiv,
  floorMod,
  maximum,
  minimum,
  mul,
  multiply,
  pow,
  squaredDifference,
  sub,
  subtract,
} from './ops/math-arithmetic.js';
export * from './ops/math-functions.js';
export * from './ops/math-logic.js';
export { cumsum } from './ops/math-scans.js';
export { cos, sin } from './ops/math-trigonometry.js';
export * from './ops/matmul.js';
export { l2Normalize, moments } from './ops/normalization.js';
export {
  argMax,
  argMin,
  reduceAll,
  reduceAny,
  reduceMax,
  reduceMean,
  reduceMin,
  reduceProd,
  reduceSum,
} from './ops/reductions.js';
export { expandDims, identity, rank, reshape, shape, size, squeeze } from './ops/shape.js';
export { stridedSlice } from './ops/strided-slice.js';
export { topK } from './ops/top-k.js';
