// The shaders for src/gpu/commands/products.mjs.

export { matmul } from './matmul.js';
