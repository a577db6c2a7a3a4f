// The shaders for src/gpu/commands/products.mjs.

export { depthwise } from './depthwise.js';
export { directProduct } from './direct.js';
export { tiledProduct } from './tiled.js';
