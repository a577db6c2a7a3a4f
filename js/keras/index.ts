// `tl.keras`

export { input, type InputOptions } from './engine/input.js';
export { KerasTensor } from './engine/keras-tensor.js';
export { Layer, type Call, type CallOptions, type LayerOptions } from './engine/layer.js';
export type { Dims, Nested } from './engine/nested.js';
export type { WeightOptions } from './engine/weight.js';
/** A class for each of Keras's layers, and a function that makes one. */
export * as layers from './layers/index.js';
export { ops, type OpFunction, type Ops } from './layers/operations/api.js';
export * from './model/keras-model.js';
export type { KerasDestination, SaveOptions } from './saving/save.js';
export type { QuantizeOptions } from './model/quantize.js';
export type { SummaryOptions } from './model/summary.js';
/** The functions that the names of activations stand for. */
export * as activations from './parts/built-in-activations.js';
/** What is done to a weight after each step. */
export * as constraints from './parts/built-in-constraints.js';
/** Penalties on weights and outputs. */
export * as regularizers from './parts/built-in-regularizers.js';
export type { Batch, BatchSource } from './training/batches.js';
/** Early stopping, checkpoints and changes of the learning rate, for `fit`. */
export * as callbacks from './training/callbacks.js';
export type { CompileOptions } from './training/compiled.js';
export type { Data } from './training/examples.js';
export type { BatchOptions, EvaluateOptions, FitOptions, History, Scores } from './training/fit.js';
export type { Callback } from './training/hooks.js';
/** Keras's losses. Each is also known to `compile` by its name. */
export * as losses from './training/losses/index.js';
/** Keras's metrics. Each is also known to `compile` by its name. */
export * as metrics from './training/metrics/index.js';
export type { PredictOptions } from './training/predict.js';
export type { Logs } from './training/tally.js';
/** The same as `tl.initializers`. */
export * as initializers from '../variables/initializers.js';
/** The same as `tl.optimizers`. */
export * as optimizers from '../optimizers/optimizers.js';
