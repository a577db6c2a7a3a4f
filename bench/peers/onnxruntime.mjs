// onnxruntime-web on its WebAssembly SIMD backend, with every graph optimisation.
import * as ort from 'onnxruntime-web';

import { inBrowser, setting } from '../lib/setting.mjs';
// It runs only models, so these are written with the schema that it ships but does not export.
import schema from '../node_modules/onnxruntime-web/lib/onnxjs/ort-schema/protobuf/onnx.js';

const { onnx } = schema;

ort.env.wasm.numThreads = setting.threads;
ort.env.logLevel = 'error';

export const label = 'onnxruntime-web';

/** The options of a run that prints only errors. TensorScatter would print a warning each time. */
export const QUIET = { logSeverityLevel: 3 };

const { FLOAT, INT32, INT64 } = onnx.TensorProto.DataType;
const DATA_TYPES = { float32: FLOAT, int32: INT32, int64: INT64 };
const sessions = [];

/** The dtype is the typed array's. */
export function tensor(values, shape = [values.length]) {
  return new ort.Tensor(values, shape);
}

export function int64s(...values) {
  return tensor(BigInt64Array.from(values, BigInt));
}

/** `attrs` holds integers, lists of them, and fractions. */
export function node(opType, input, output, attrs = {}) {
  const { FLOAT, INT, INTS } = onnx.AttributeProto.AttributeType;
  const attribute = Object.entries(attrs).map(([name, value]) => {
    if (Array.isArray(value)) return { name, type: INTS, ints: value };
    return Number.isInteger(value)
      ? { name, type: INT, i: value }
      : { name, type: FLOAT, f: value };
  });
  return { opType, input, output: [output], attribute };
}

function encodeModel(nodes, residents, feeds, { opset = 18, outputs = [] } = {}) {
  const graph = {
    name: 'workload',
    node: nodes,
    initializer: Object.entries(residents).map(([name, { type, dims, data }]) => ({
      name,
      dims,
      dataType: DATA_TYPES[type],
      rawData: new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
    })),
    input: Object.entries(feeds).map(([name, { type, dims }]) => {
      const shape = { dim: dims.map((dimValue) => ({ dimValue })) };
      return { name, type: { tensorType: { elemType: DATA_TYPES[type], shape } } };
    }),
    output: ['y', ...outputs].map((name) => ({ name, type: { tensorType: { elemType: FLOAT } } })),
  };
  return onnx.ModelProto.encode({
    irVersion: 8,
    opsetImport: [{ version: opset }],
    graph,
  }).finish();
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
