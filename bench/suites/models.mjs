// Whole models on one example. The input comes from JavaScript in every call, and the outputs are
// read back into typed arrays. Tensorloom runs the files as they were published or exported.
import { exists, readBytes, readFacemesh, readLayers } from '../models/files.mjs';
import { tensorloomRunner } from '../models/runner.mjs';
import { toOnnx } from '../models/to-onnx.mjs';
import { toTfjs } from '../models/to-tfjs.mjs';

function setUpKerasModel(folder) {
  return async () => {
    const layers = await readLayers(folder);
    const { input, output } = layers;
    const libraries = {
      tensorloom: async (adapter) => ({
        SavedModel: await tensorloomRunner(adapter, `${folder}/saved_model/saved_model.pb`, input),
      }),
      tfjs: ({ modelRunner }) => ({ GraphModel: modelRunner(toTfjs(layers), input) }),
      async onnxruntime(adapter) {
        const { nodes, residents } = toOnnx(layers, adapter);
        const feeds = { x: adapter.tensor(input.values, input.shape) };
        return { ONNX: await adapter.runner(nodes, residents, feeds) };
      },
      litert: async ({ runner }) => ({
        TFLite: await runner(await readBytes(`${folder}/model.tflite`), input.values, input.shape),
      }),
    };
    return { expected: output.values, libraries };
  };
}

async function setUpFacemesh() {
  const { path, artifacts, input, outputs, results } = await readFacemesh();
  const libraries = {
    tensorloom: async (adapter) => ({ run: await tensorloomRunner(adapter, path, input, outputs) }),
    tfjs: ({ modelRunner }) => ({ execute: modelRunner(artifacts, input, outputs) }),
  };
  return { expected: results[0].values, libraries };
}

const fromKeras = (name, kerasModel) => ({
  name,
  kerasModel,
  target: { simd: 1, relaxed: 1.1 },
  tolerance: 1e-3,
  warmUpMs: 1500,
  setUp: setUpKerasModel(kerasModel),
});

export default [
  {
    name: 'Face mesh, a TF.js graph model',
    recordedModel: 'tfjs_facemesh',
    isAvailable: () => exists('tfjs_facemesh/case.json'),
    target: { simd: 1.25, relaxed: 1.5 },
    // In pixels.
    tolerance: 1e-2,
    warmUpMs: 1000,
    setUp: setUpFacemesh,
  },
  fromKeras('MobileNetV2, 224 x 224', 'mobilenet_v2'),
  fromKeras('Transformer encoder, 4 layers, 128 x 256', 'encoder'),
];
