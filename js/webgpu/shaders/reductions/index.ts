// The shaders for src/gpu/commands/reductions.mjs.

export { extreme, reduce, reducer, softmax } from './reduce.js';
