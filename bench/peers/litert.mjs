// LiteRT.js on XNNPACK. It runs only in a browser, and uses relaxed SIMD wherever there is some.
import { loadAndCompile, loadLiteRt, Tensor } from '@litertjs/core';

import { setting } from '../lib/setting.mjs';

await loadLiteRt('/bench/node_modules/@litertjs/core/wasm/', { threads: setting.threads > 1 });

export const label = 'LiteRT.js';
export { oneOpModel } from '../lib/tflite.mjs';

const models = [];

/** A function that runs the .tflite file `bytes` on one input, and gives its first output. */
export async function runner(bytes, values, shape) {
  const cpuOptions = { numThreads: setting.threads };
  const model = await loadAndCompile(bytes, { accelerator: 'wasm', cpuOptions });
  models.push(model);
  return async () => {
    const input = new Tensor(values, shape);
    const outputs = await model.run([input]);
    const result = outputs[0].toTypedArray();
    for (const tensor of [input, ...outputs]) tensor.delete();
    return result;
  };
}

export function releaseResidents() {
  for (const model of models.splice(0)) model.delete();
}
