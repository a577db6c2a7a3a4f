// TensorFlow.js on its WebGPU backend, with its run-time checks off.
import tf from '@tensorflow/tfjs';
import '@tensorflow/tfjs-backend-webgpu';

tf.enableProdMode();
if (!(await tf.setBackend('webgpu'))) throw new Error("TF.js's WebGPU backend did not start");

export const label = 'TF.js';
export { tf };

const residents = [];

/** Anything with a `dispose()` that lasts as long as the workload. */
export function keepResident(owner) {
  residents.push(owner);
  return owner;
}

export const resident = (values, shape) => keepResident(tf.tensor(values, shape));

export function releaseResidents() {
  for (const each of residents.splice(0)) each.dispose();
}

/** Frees the tensor. */
export function read(tensor) {
  return tensor.data().finally(() => tensor.dispose());
}

/** A function that runs a graph model on an input from JavaScript, and gives its outputs' values. */
export async function loadModel(artifacts, { values, shape }, outputs) {
  const model = keepResident(tf.loadGraphModelSync(artifacts));
  const execute = () => [tf.tidy(() => model.execute(tf.tensor(values, shape), outputs))].flat();
  // Its quickest start: a run that only compiles, with the shaders side by side.
  tf.env().set('WEBGPU_ENGINE_COMPILE_ONLY', true);
  tf.dispose(execute());
  tf.env().set('WEBGPU_ENGINE_COMPILE_ONLY', false);
  await tf.backend().checkCompileCompletionAsync();
  return () => Promise.all(execute().map(read));
}

/** Frees the matrix. */
export function readRow(matrix, row) {
  return read(tf.slice(matrix, row, 1)).finally(() => matrix.dispose());
}
