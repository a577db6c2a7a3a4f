// The shaders for src/gpu/commands/reductions.mjs. None depends on the order in which threads run.

export { reduce } from './reduce.js';
export { reducer } from './reducers.js';
export { rows } from './rows.js';
export { scan } from './scan.js';
