// The shaders for src/gpu/commands/moves.mjs.

export { extend, foldBorders } from './borders.js';
export { clear, copy, splice, transpose } from './copy.js';
export { band, oneHot } from './masks.js';
