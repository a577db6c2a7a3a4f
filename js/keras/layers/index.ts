// `tl.keras.layers`: a class for each of Keras's layers, and a function that makes one.

export { input, InputLayer } from '../engine/input.js';
export * from './activation/index.js';
export * from './attention/index.js';
export * from './convolution/index.js';
export * from './core/index.js';
export * from './merging/index.js';
export * from './normalization/index.js';
export * from './pooling/index.js';
export * from './preprocessing/index.js';
export * from './recurrent/index.js';
export * from './regularization/index.js';
export * from './reshaping/index.js';
