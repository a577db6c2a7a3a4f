// onnxruntime-web on its WebGPU backend, with every graph optimisation. Inputs and outputs are bound
// to buffers, which graph capture needs, and which saves their copies through WebAssembly's memory.
import { readFileSync } from 'node:fs';

import { encodeModel, node } from '../lib/onnx.mjs';
import * as ort from '../node_modules/onnxruntime-web/dist/ort.webgpu.bundle.min.mjs';

const { GPUBufferUsage, GPUMapMode, GPUQueue } = globalThis;
const { COPY_DST, COPY_SRC, MAP_READ, STORAGE } = GPUBufferUsage;
const RUNTIME = '../node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify.wasm';

export const label = 'onnxruntime-web';

/** The dtype is the typed array's. */
export const tensor = (values, shape = [values.length]) => new ort.Tensor(values, shape);
export const int64s = (...values) => tensor(BigInt64Array.from(values, BigInt));

// Its memory is shared, and the `webgpu` package refuses to read such memory.
const { writeBuffer } = GPUQueue.prototype;
GPUQueue.prototype.writeBuffer = function (buffer, offset, data, ...range) {
  const isShared = data.buffer instanceof SharedArrayBuffer;
  return writeBuffer.call(this, buffer, offset, isShared ? data.slice() : data, ...range);
};

const sessions = [];
const buffers = [];

function createSession(model, { enableGraphCapture = false, ...provider }) {
  return ort.InferenceSession.create(model, {
    executionProviders: [{ name: 'webgpu', validationMode: 'wgpuOnly', ...provider }],
    graphOptimizationLevel: 'all',
    preferredOutputLocation: 'gpu-buffer',
    enableGraphCapture,
    logSeverityLevel: 3,
  });
}

// A first session starts the runtime, as importing each other library does, and holds its device.
ort.env.logLevel = 'error';
ort.env.wasm.numThreads = 1;
ort.env.wasm.wasmBinary = readFileSync(new URL(RUNTIME, import.meta.url));
await createSession(
  encodeModel([node('Neg', ['x'], 'y')], {}, { x: tensor(Float32Array.of(0)) }),
  {},
);
const device = await ort.env.webgpu.device;
// Loading the runtime defines this global, which jax-js would take for a browser's.
delete globalThis.Worker;

function newBuffer(size, usage) {
  buffers.push(device.createBuffer({ size, usage }));
  return buffers.at(-1);
}

const bytesOf = (shape) => shape.reduce((a, b) => a * b, Float32Array.BYTES_PER_ELEMENT);

async function readStaging(buffer) {
  await buffer.mapAsync(GPUMapMode.READ);
  const values = new Float32Array(buffer.getMappedRange().slice(0));
  buffer.unmap();
  return values;
}

/**
 * A function that runs an encoded model on an input from JavaScript, and gives the values of its
 * outputs, which have `shapes`. `options` holds `enableGraphCapture` and `preferredLayout`.
 */
export async function loadModel(model, input, shapes, options) {
  const session = await createSession(model, options);
  sessions.push(session);
  const fed = newBuffer(input.values.byteLength, STORAGE | COPY_SRC | COPY_DST);
  const x = ort.Tensor.fromGpuBuffer(fed, { dataType: 'float32', dims: input.shape });
  const stagings = shapes.map((shape) => newBuffer(bytesOf(shape), MAP_READ | COPY_DST));
  return async () => {
    device.queue.writeBuffer(fed, 0, input.values);
    const results = Object.values(await session.run({ x }));
    const encoder = device.createCommandEncoder();
    stagings.forEach((to, i) =>
      encoder.copyBufferToBuffer(results[i].gpuBuffer, 0, to, 0, to.size),
    );
    device.queue.submit([encoder.finish()]);
    for (const result of results) result.dispose();
    return Promise.all(stagings.map(readStaging));
  };
}

export async function releaseResidents() {
  for (const buffer of buffers.splice(0)) buffer.destroy();
  for (const session of sessions.splice(0)) await session.release();
}
