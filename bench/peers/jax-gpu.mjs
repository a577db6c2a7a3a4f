// jax-js on its WebGPU backend.
import { defaultDevice, init } from '@jax-js/jax';

export * from './jax.mjs';

if (!(await init('webgpu')).includes('webgpu'))
  throw new Error("jax-js's WebGPU backend did not start");
defaultDevice('webgpu');

/** Dispatches the work behind an array, which jax-js would drop if the array were never read. */
export function realize(array) {
  array.ref.gpuBufferSync();
  return array;
}

/** Frees the matrix. */
export const readRow = (matrix, row) => matrix.slice(row).data();
