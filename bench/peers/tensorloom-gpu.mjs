// Tensorloom on WebGPU.
import { enableWebGPU } from '../../dist/webgpu.mjs';
import { keepResident, tl } from './tensorloom.mjs';

await enableWebGPU();

export { keepResident, label, releaseResidents, tl } from './tensorloom.mjs';

/** A tensor on the GPU that lasts as long as the workload. */
export function resident(values, shape) {
  return keepResident(tl.tidy(() => tl.tensor(values, { shape }).to('webgpu')));
}

/** Frees the tensor. */
export function read(tensor) {
  return tensor.read().finally(() => tensor.dispose());
}

/** Frees the matrix. */
export function readRow(matrix, row) {
  return read(matrix.slice(`${row}`)).finally(() => matrix.dispose());
}
