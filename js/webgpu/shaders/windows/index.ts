// The shaders for src/gpu/commands/windows.mjs.

export { crop } from './crop.js';
export { filterAxis } from './filter.js';
export { localResponse } from './local-response.js';
export { dilate, pool, poolTogether } from './pool.js';
export { resize, resizeBack } from './resize.js';
export { rankRuns } from './top-k.js';
export { unpool } from './unpool.js';
