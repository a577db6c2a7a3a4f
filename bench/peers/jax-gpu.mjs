// jax-js on its WebGPU backend.
import { defaultDevice, init } from '@jax-js/jax';

import { jit, keepResident, np, resident } from './jax.mjs';

export * from './jax.mjs';

if (!(await init('webgpu')).includes('webgpu'))
  throw new Error("jax-js's WebGPU backend did not start");
defaultDevice('webgpu');

/** Dispatches the work behind an array, which jax-js would drop if the array were never read. */
export function realize(array) {
  array.ref.gpuBufferSync();
  return array;
}

/**
 * A function that runs `compute(arrays, x)`, compiled, on an input from JavaScript, and gives the
 * values of its results. `compute` borrows an array for each of `weights`, a { values, shape }.
 */
export function loadModel({ weights, compute }, { values, shape }) {
  const arrays = weights.map((weight) => resident(weight.values, weight.shape));
  const compiled = keepResident(jit((x) => compute(arrays, x)));
  return () => Promise.all(compiled(np.array(values, { shape })).map((result) => result.data()));
}

/** Frees the matrix. */
export const readRow = (matrix, row) => matrix.slice(row).data();
