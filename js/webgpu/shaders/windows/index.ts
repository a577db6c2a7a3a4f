// The shaders for src/gpu/commands/windows.mjs.

export { pool, poolTogether } from './pool.js';
export { unpool } from './unpool.js';
