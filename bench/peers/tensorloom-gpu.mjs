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

/** A function that runs the model on an input from JavaScript, and gives its outputs' values. */
export async function loadModel(url, { values, shape }, outputs) {
  const model = keepResident(await tl.loadModel(url, { device: 'webgpu' }));
  const [key] = Object.keys(model.signatures.serving_default.inputs);
  return async () => {
    const x = tl.tensor(values, { shape });
    const results = await model.runAsync({ [key]: x }, { outputs });
    x.dispose();
    return Promise.all(Object.values(results).map(read));
  };
}

/** Frees the matrix. */
export function readRow(matrix, row) {
  return read(matrix.slice(`${row}`)).finally(() => matrix.dispose());
}
