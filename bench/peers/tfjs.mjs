// TensorFlow.js on its WebAssembly SIMD backend, with its run-time checks off. It has threads only in
// a browser.
import { setThreadsCount, setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import { loadGraphModelSync } from '@tensorflow/tfjs-converter';
import * as tf from '@tensorflow/tfjs-core';

import { inBrowser, setting } from '../lib/setting.mjs';

tf.enableProdMode();
if (inBrowser) setWasmPaths('/bench/node_modules/@tensorflow/tfjs-backend-wasm/dist/');
setThreadsCount(setting.threads);
if (!(await tf.setBackend('wasm'))) throw new Error("TF.js's wasm backend did not start");
if (!tf.env().getBool('WASM_HAS_SIMD_SUPPORT')) throw new Error('TF.js is running without SIMD');

export const label = 'TF.js';
export { tf };

const residents = [];
const models = [];

/** A tensor that lasts as long as the workload. */
export function resident(values, shape) {
  residents.push(tf.tensor(values, shape));
  return residents.at(-1);
}

/** A variable that lasts as long as the workload. */
export function keepResident(variable) {
  residents.push(variable);
  return variable;
}

/** A function that runs a graph model on one input, reads its outputs, and gives the first. */
export function modelRunner(artifacts, { values, shape }, outputs) {
  const model = loadGraphModelSync(artifacts);
  models.push(model);
  return () => {
    let first;
    tf.tidy(() => {
      const results = [model.execute(tf.tensor(values, shape), outputs)].flat();
      [first] = results.map((result) => result.dataSync());
    });
    return first;
  };
}

/**
 * For any graph model of one input: the names of its `outputs`, by default all, and a `run` that
 * reads them. It is asynchronous only if the model needs that.
 */
export function graphModelRunner(artifacts, { values, shape, dtype }, wanted) {
  const model = loadGraphModelSync(artifacts);
  models.push(model);
  const outputs = wanted ?? model.outputs.map(({ name }) => `${name}:0`);
  const read = (input, results) => {
    const all = [results].flat().map((result) => result.dataSync());
    tf.dispose([input, results]);
    return all;
  };
  const input = () => tf.tensor(values, shape, dtype);
  const run = (x = input()) => read(x, model.execute(x, outputs));
  const runAsync = async (x = input()) => read(x, await model.executeAsync(x, outputs));
  try {
    run();
    return { outputs, run };
  } catch (error) {
    if (!error.message.includes('executeAsync')) throw error;
    return { outputs, run: runAsync };
  }
}

export function releaseResidents() {
  for (const model of models.splice(0)) model.dispose();
  tf.dispose(residents.splice(0));
}

/** The values of the tensor that `compute` returns. Frees all that it made. */
export function read(compute) {
  // Returned through `tidy`, the values would be searched for tensors one by one.
  let values;
  tf.tidy(() => {
    values = compute().dataSync();
  });
  return values;
}
