// TFLite files beside LiteRT.js, and half-precision and int8 SavedModels beside our own float32. The
// input comes from JavaScript in every call, and the output is read back.
import { readBytes, readLayers } from '../models/files.mjs';
import { tensorloomRunner } from '../models/runner.mjs';

const MODEL = { warmUpMs: 1500 };
const NAMES = { mobilenet_v2: 'MobileNetV2', encoder: 'Transformer encoder' };

/**
 * What TensorFlow gave in that precision. Roundings that fall the other way add up through the
 * layers, so a result may be as far from it as twice its own distance from float32's.
 */
async function readRecorded(path, float32) {
  const expected = new Float32Array((await readBytes(`${path}.bin`)).buffer);
  const distance = expected.reduce((most, x, i) => Math.max(most, Math.abs(x - float32[i])), 0);
  return { expected, tolerance: 2 * distance };
}

function besideLiteRt(kerasModel, precision, target) {
  const isFloat = precision === 'float32';
  const path = isFloat ? `${kerasModel}/model.tflite` : `${kerasModel}_precisions/quantized.tflite`;
  async function setUp() {
    const { input, output } = await readLayers(kerasModel);
    const libraries = {
      tensorloom: async (adapter) => ({ run: await tensorloomRunner(adapter, path, input) }),
      litert: async ({ runner }) => ({
        run: await runner(await readBytes(path), input.values, input.shape),
      }),
    };
    const exact = { expected: output.values, tolerance: 1e-3 };
    return { ...(isFloat ? exact : await readRecorded(path, output.values)), libraries };
  }
  const name = `${NAMES[kerasModel]} as .tflite, ${precision}`;
  return { name, ...MODEL, kerasModel, inPrecisions: !isFloat, target: { relaxed: target }, setUp };
}

function besideFloat32(kerasModel, precision, target) {
  const baseline = 'float32';
  const path = `${kerasModel}_precisions/${precision}`;
  async function setUp() {
    const { input, output } = await readLayers(kerasModel);
    const runnerOf = (adapter, folder) =>
      tensorloomRunner(adapter, `${folder}/saved_model.pb`, input);
    const tensorloom = async (adapter) => ({
      [baseline]: await runnerOf(adapter, `${kerasModel}/saved_model`),
      [precision]: await runnerOf(adapter, path),
    });
    return { ...(await readRecorded(path, output.values)), libraries: { tensorloom } };
  }
  const name = `${NAMES[kerasModel]} as a SavedModel, ${precision}`;
  const needs = { kerasModel, inPrecisions: true };
  return { name, ...MODEL, ...needs, baseline, target: { relaxed: target }, setUp };
}

export default [
  besideLiteRt('mobilenet_v2', 'float32', 1.2),
  besideLiteRt('encoder', 'float32', 1.2),
  besideLiteRt('mobilenet_v2', 'int8', 1.1),
  besideLiteRt('encoder', 'dynamic range', 1.1),
  ...['mixed_float16', 'mixed_bfloat16'].flatMap((precision) =>
    Object.keys(NAMES).map((model) => besideFloat32(model, precision, 0.8)),
  ),
  besideFloat32('encoder', 'int8', 1.7),
];
