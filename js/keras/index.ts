// `tl.keras`

export { input, type InputOptions } from './engine/input.js';
export { KerasTensor } from './engine/keras-tensor.js';
export { Layer, type Call, type CallOptions, type LayerOptions } from './engine/layer.js';
export type { Dims, Nested } from './engine/nested.js';
export type { WeightOptions } from './engine/weighted.js';
/** A class for each of Keras's layers, and a function that makes one. */
export * as layers from './layers/index.js';
export * from './model/keras-model.js';
export type { KerasDestination, SaveOptions } from './saving/save.js';
