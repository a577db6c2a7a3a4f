// Whole models. The input comes from JavaScript in every call, and all outputs are read back.
// Tensorloom runs the files as they were published or exported.
import { exists, readFacemesh, readLayers, urlOf } from '../models/files.mjs';
import { fromTfjs } from '../models/from-tfjs.mjs';
import { toJax } from '../models/to-jax.mjs';
import { toOnnx } from '../models/to-onnx.mjs';
import { toTfjs } from '../models/to-tfjs.mjs';
import { sized } from './options.mjs';
import { joined, loadingWay, onnxWays } from './ways.mjs';

const MODEL = { target: 1.5, warmUpMs: 1000 };

function onnxForms(layers, adapter) {
  const graph = toOnnx(layers, adapter);
  if (layers.steps.some(({ op }) => op === 'attention')) {
    return { MatMul: graph, MultiHeadAttention: toOnnx(layers, adapter, { fusesAttention: true }) };
  }
  return {
    NHWC: { ...graph, preferredLayout: 'NHWC' },
    NCHW: { ...graph, preferredLayout: 'NCHW' },
  };
}

/** Tensorloom loads `path` and TF.js `artifacts`. The others get `layers`, converted beforehand. */
function contestOf({ path, artifacts, layers, outputs, results }) {
  const { input } = layers;
  const shapes = results.map(({ shape }) => shape);
  const libraries = {
    'tensorloom-gpu': ({ loadModel }) => ({
      runAsync: loadingWay(() => loadModel(urlOf(path), input, outputs)),
    }),
    'tfjs-gpu': ({ loadModel }) => ({
      GraphModel: loadingWay(() => loadModel(artifacts, input, outputs)),
    }),
    'onnxruntime-gpu': (adapter) => onnxWays(adapter, onnxForms(layers, adapter), input, shapes),
    'jax-gpu'(adapter) {
      const model = toJax(layers, adapter);
      return { jit: loadingWay(() => adapter.loadModel(model, input)) };
    },
  };
  return { expected: joined(results.map(({ values }) => values)), libraries };
}

async function setUpFacemesh() {
  const { path, artifacts, input, outputs, results } = await readFacemesh();
  const layers = fromTfjs(artifacts, input, outputs);
  return contestOf({ path, artifacts, layers, outputs, results });
}

/** The example, and then its values rotated further for each of the others. */
function batchOf({ values, shape }, size) {
  const rotated = (_, i) => [values.subarray(i), values.subarray(0, i)];
  const examples = Array.from({ length: size }, rotated);
  return { values: joined(examples.flat()), shape: [size, ...shape.slice(1)] };
}

/** Keras's recorded output for the first example, and the CPU backend's for the others. */
async function referenceOf(path, input, recorded) {
  const { tl, read } = await import('../peers/tensorloom.mjs');
  const [size] = input.shape;
  if (size === 1) return recorded;
  const model = await tl.loadModel(urlOf(path), { device: 'cpu' });
  const [key] = Object.keys(model.signatures.serving_default.inputs);
  const run = () => model.run({ [key]: tl.tensor(input.values, { shape: input.shape }) });
  const values = read(() => Object.values(run())[0]);
  model.dispose();
  values.set(recorded.values);
  return { values, shape: [size, ...recorded.shape.slice(1)] };
}

function fromKeras(name, kerasModel, batch) {
  async function setUp() {
    const path = `${kerasModel}/saved_model/saved_model.pb`;
    const { input, output, steps } = await readLayers(kerasModel);
    const layers = { input: batchOf(input, batch), steps };
    const results = [await referenceOf(path, layers.input, output)];
    return contestOf({ path, artifacts: toTfjs(layers), layers, results });
  }
  return { name: `${name}, batch ${batch}`, ...MODEL, kerasModel, tolerance: 1e-3, setUp };
}

export default [
  {
    name: 'Face mesh',
    ...MODEL,
    recordedModel: 'tfjs_facemesh',
    isAvailable: () => exists('tfjs_facemesh/case.json'),
    // In pixels.
    tolerance: 1e-2,
    setUp: setUpFacemesh,
  },
  ...[1, sized(16, 2)].map((batch) => fromKeras('MobileNetV2', 'mobilenet_v2', batch)),
  ...[1, sized(32, 2)].map((batch) => fromKeras('Transformer encoder', 'encoder', batch)),
];
