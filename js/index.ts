/**
 * The public API. Whatever is exported here must keep working in every later release.
 * @module tensorloom
 */

import './wasm/editions/full.js';
import { provideAll } from './model/full-parts.js';

provideAll();

export type { Build } from './platform/builds.js';
export { init, runtimeInfo, type InitOptions, type RuntimeInfo } from './wasm/init.js';
export { AttributeError, OpError, type ErrorCode } from './base/errors.js';

export type { DataTypeName, DType } from './base/dtype.js';
export type { Operand } from './values/operand.js';
export type { Count, TensorShape } from './base/shape.js';
export type { Complex, PlainValue } from './base/plain-value.js';
export type { NestedElements, SomeData, SomeElements, TensorData } from './values/tensor-decode.js';
export { Tensor, type Device, type Shape } from './values/tensor.js';
export { IndexedSlices } from './values/indexed-slices.js';
export { dispose, keep, memory, tidy, type MemoryInfo } from './values/lifetime.js';
export * from './ops/creation.js';

export { Graph } from './values/graph.js';
export { functionBodies, type FunctionBody } from './values/function-body.js';
export { Operation, type NodeDef } from './values/operation.js';
export type { GpuMemoryInfo } from './wasm/gpu-link.js';
export { Session, type SessionOptions } from './run/session.js';
export type { Placement } from './run/placement.js';
export type { RunLimits } from './run/run-limits.js';
export type { Feeds, Fetches } from './run/run-arguments.js';
export { profile, type NodeProfile, type Profile } from './run/profile.js';
export { controlDependencies, device, nameScope } from './values/scopes.js';
export {
  defaultGraph,
  disableEagerExecution,
  enableEagerExecution,
} from './values/default-graph.js';
export { executingEagerly } from './values/mode.js';

export type { FileDestination, FileSource } from './platform/locate.js';
export type { Fetch } from './files/fetch-file.js';
export type { LoadProgress } from './files/transfer.js';
export { loadModel, type LoadModelOptions } from './model/load/load-model.js';
export { Model, type ModelInputs } from './model/model.js';
export type { RunOptions } from './model/model-call.js';
export type { Signature, SignatureTensor } from './model/signature.js';
export { saveModel, type SaveModelOptions } from './model/export/save-model.js';
export { freeze } from './model/export/freeze.js';
/** Layers, models made of them, and their training, as in Keras. */
export * as keras from './keras/index.js';
export type { CheckpointEntry } from './checkpoint/bundle-reader.js';
export * from './checkpoint/read-checkpoint.js';
export { restoreCheckpoint } from './checkpoint/restore-checkpoint.js';
export { saveCheckpoint } from './checkpoint/save-checkpoint.js';
export type { CheckpointState } from './checkpoint/state.js';

export { OpDef } from './registry/op-def.js';
export type { OpDefBuilder } from './registry/op-def-builder.js';
export type {
  ArgDef,
  ArgDefInit,
  AttrDef,
  AttrDefInit,
  OpDeprecation,
} from './registry/op-def-fields.js';
export type { PlainAttr } from './proto/attr-value.js';
export { opEffects, type OpEffects } from './registry/op-effects.js';
export { listOps, opDef } from './registry/op-signature.js';
export { registerOp, type KernelAttrs, type OpImplementation } from './autodiff/register-op.js';
export { rawOps } from './ops/raw-ops.js';

export { Variable, variable, type VariableOptions } from './variables/variable.js';
export { GradientTape, type GradientTapeOptions } from './autodiff/gradient-tape.js';
export type { Gradient, SomeGradient } from './values/indexed-slices.js';
export type { GradientSource } from './autodiff/gradient-wire.js';
export {
  customGradient,
  stopGradient,
  type ValueWithGradient,
} from './autodiff/custom-gradient.js';
export type { InputGradients } from './autodiff/gradient-callback.js';
export { setDensifyPolicy, type DensifyPolicy } from './values/densify-policy.js';
export { trace, type TracedFunction, type TraceOptions } from './trace/trace.js';
export type { InputSpec, TensorSpec } from './trace/trace-arguments.js';
export { cond, whileLoop, type WhileLoopOptions } from './trace/control-flow.js';
export { gradients, valueAndGrads, type GradientsOptions } from './autodiff/gradients.js';
export * from './ops/clipping.js';
export * from './autodiff/sparse-arithmetic.js';
/** Starting values for variables. */
export * as initializers from './variables/initializers.js';
/** SGD, Adam and the other optimizers, and schedules for their learning rates. */
export * as optimizers from './optimizers/optimizers.js';
/** Random tensors, seeds and samplers. */
export * as random from './ops/random.js';
export * from './ops/dropout.js';
export * from './ops/sampled-losses.js';

export { parseSlice, type SliceMasks, type SliceSpec } from './base/slice-spec.js';
export type { NameOption } from './values/dispatch.js';
export * from './ops/activations.js';
/** Operations on the bits of integers. */
export * as bitwise from './ops/bitwise.js';
export * from './ops/convolution.js';
export * from './ops/cross-entropy.js';
export * from './ops/einsum.js';
export * from './ops/embedding.js';
export * from './ops/fill.js';
export * from './ops/gather.js';
/** Operations on images. */
export * as image from './ops/image.js';
/** Decoding and parsing of serialized data. */
export * as io from './ops/io.js';
export * from './ops/join-split.js';
export * from './ops/layout.js';
/** Linear algebra. */
export * as linalg from './ops/linalg.js';
/** Loss functions. */
export * as losses from './ops/losses.js';
export * from './ops/mask.js';
export * from './ops/math-arithmetic.js';
export * from './ops/math-complex.js';
export * from './ops/math-counts.js';
export * from './ops/math-functions.js';
export * from './ops/math-logic.js';
export * from './ops/math-scans.js';
export * from './ops/math-special.js';
export * from './ops/math-trigonometry.js';
export * from './ops/matmul.js';
export * from './ops/normalization.js';
export * from './ops/reductions.js';
export * from './ops/scatter.js';
export * from './ops/segment.js';
export * from './ops/shape.js';
/** Fourier transforms, windows and audio features. */
export * as signal from './ops/signal.js';
/** Operations on sparse tensors. */
export * as sparse from './ops/sparse.js';
export * from './ops/strided-slice.js';
/** Operations on string tensors. */
export * as strings from './ops/strings.js';
export * from './ops/top-k.js';
export * from './ops/unique.js';
