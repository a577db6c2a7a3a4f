// onnxruntime-web on its WebAssembly SIMD backend, with every graph optimisation.
import * as ort from 'onnxruntime-web';

import { encodeModel } from '../lib/onnx.mjs';
import { inBrowser, setting } from '../lib/setting.mjs';

ort.env.wasm.numThreads = setting.threads;
ort.env.logLevel = 'error';

export { node } from '../lib/onnx.mjs';
export const label = 'onnxruntime-web';

/** The options of a run that prints only errors. TensorScatter would print a warning each time. */
export const QUIET = { logSeverityLevel: 3 };

const sessions = [];

/** The dtype is the typed array's. */
export function tensor(values, shape = [values.length]) {
  return new ort.Tensor(values, shape);
}

export function int64s(...values) {
  return tensor(BigInt64Array.from(values, BigInt));
}

/**
 * A session over `nodes`, which end in `y`. `residents` are its initializers, and its inputs are
 * like `feeds`. `options` may give another `opset`, and name more `outputs`.
 */
export async function createSession(nodes, residents, feeds, options) {
  const model = encodeModel(nodes, residents, feeds, options);
  const session = await ort.InferenceSession.create(model, {
    executionProviders: ['wasm'],
    graphOptimizationLevel: 'all',
  });
  // Loading the runtime defines this global, which jax-js would take for a browser's.
  if (!inBrowser) delete globalThis.Worker;
  sessions.push(session);
  return session;
}

/** A function that runs such a session on `feeds`, and gives the values of `y`. */
export async function runner(nodes, residents, feeds, options) {
  const session = await createSession(nodes, residents, feeds, options);
  return async () => (await session.run(feeds, QUIET)).y.data;
}

export async function releaseResidents() {
  for (const session of sessions.splice(0)) await session.release();
}
