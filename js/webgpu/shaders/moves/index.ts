// The shaders for src/gpu/commands/moves.mjs.

export { extend, foldBorders } from './borders.js';
export { band, clear, copy, splice, transpose } from './copy.js';
