/**
 * The public API. Whatever is exported here must keep working in every later release.
 * @module tensorloom
 */

export type { Build } from './builds.js';
export { init, runtimeInfo, type InitOptions, type RuntimeInfo } from './init.js';
export { AttributeError, OpError, type ErrorCode } from './errors.js';

export type { DataTypeName, DType } from './dtype.js';
export type { Operand } from './operand.js';
export type { Complex, PlainValue } from './plain-value.js';
export type { NestedElements, TensorData } from './tensor-decode.js';
export { Tensor, type Device, type Shape } from './tensor.js';
export { IndexedSlices } from './indexed-slices.js';
export { dispose, keep, memory, tidy, type MemoryInfo } from './lifetime.js';
export * from './creation.js';

export { Graph } from './graph.js';
export { functionBodies, type FunctionBody } from './function-body.js';
export { Operation, type NodeDef } from './operation.js';
export type { GpuMemoryInfo } from './gpu-link.js';
export { Session, type Placement, type SessionOptions } from './session.js';
export type { RunLimits } from './run-limits.js';
export type { Feeds, Fetches } from './run-arguments.js';
export { profile, type NodeProfile, type Profile } from './profile.js';
export { controlDependencies, device, nameScope } from './scopes.js';
export {
  defaultGraph,
  disableEagerExecution,
  enableEagerExecution,
  executingEagerly,
} from './mode.js';

export type { FileDestination, FileSource } from './files/locate.js';
export type { LoadProgress } from './files/transfer.js';
export { loadModel, type LoadModelOptions } from './model/load-model.js';
export { Model, type ModelInputs } from './model/model.js';
export type { RunOptions } from './model/model-call.js';
export type { Signature, SignatureTensor } from './model/signature.js';
export { saveModel, type SaveModelOptions } from './model/save-model.js';
export { freeze } from './model/freeze.js';
export type { CheckpointEntry } from './checkpoint/bundle-reader.js';
export * from './checkpoint/read-checkpoint.js';
export { restoreCheckpoint } from './checkpoint/restore-checkpoint.js';
export { saveCheckpoint } from './checkpoint/save-checkpoint.js';
export type { CheckpointState } from './checkpoint/state.js';

export { OpDef } from './op-def.js';
export type { OpDefBuilder } from './op-def-builder.js';
export type { ArgDef, ArgDefInit, AttrDef, AttrDefInit, OpDeprecation } from './op-def-fields.js';
export type { PlainAttr } from './proto/attr-value.js';
export { listOps, opDef } from './op-signature.js';
export { registerOp, type KernelAttrs, type OpImplementation } from './register-op.js';
export { rawOps } from './raw-ops.js';

export { Variable, variable, type VariableOptions } from './training/variable.js';
export { GradientTape, type GradientTapeOptions } from './training/gradient-tape.js';
export type { Gradient, GradientSource } from './training/gradient-wire.js';
export {
  customGradient,
  stopGradient,
  type ValueWithGradient,
} from './training/custom-gradient.js';
export type { InputGradients } from './training/gradient-callback.js';
export { setDensifyPolicy, type DensifyPolicy } from './training/densify.js';
export { trace, type TracedFunction, type TraceOptions } from './training/trace.js';
export type { InputSpec, TensorSpec } from './training/trace-arguments.js';
export { cond, whileLoop, type WhileLoopOptions } from './ops/control-flow.js';
export { gradients, valueAndGrads, type GradientsOptions } from './training/gradients.js';
export * from './training/clipping.js';
export * from './training/sparse-arithmetic.js';
/** Starting values for variables. */
export * as initializers from './training/initializers.js';
/** SGD, Adam and the other optimizers, and schedules for their learning rates. */
export * as optimizers from './training/optimizers.js';
/** Random tensors, seeds and samplers. */
export * as random from './ops/random.js';
export * from './ops/dropout.js';
export * from './ops/sampled-losses.js';

export { parseSlice, type SliceMasks, type SliceSpec } from './slice-spec.js';
export type { NameOption } from './dispatch.js';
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
