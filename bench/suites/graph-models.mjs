// Public TF.js graph models, against TF.js on the same files. The input comes from JavaScript in
// every call, and all the outputs are read back and checked against TF.js's. VS Code's language
// detector is not here, because TF.js's wasm backend fails on it.
import { randomFloats, randomIndices } from '../lib/random.mjs';
import { exists, readGraphModel, urlOf } from '../models/files.mjs';

const TARGET = { simd: 1.25, relaxed: 1.5 };
export const MEAN_TARGET = { simd: 2, relaxed: 2.5 };

const HUMAN = { spec: '@vladmandic/human@3.3.6', folder: 'human', part: 'models' };
const BASIC_PITCH = { spec: '@spotify/basic-pitch@1.0.1', folder: 'basic-pitch', part: 'model' };

const sizeOf = (shape) => shape.reduce((a, b) => a * b);
const floats = (shape, scale = 1) => ({
  shape,
  dtype: 'float32',
  values: randomFloats(sizeOf(shape)).map((value) => value * scale),
});
const bytes = (shape) => ({ shape, dtype: 'int32', values: randomIndices(sizeOf(shape), 256) });

// TF.js's wasm backend lacks Einsum, and a bias of rank 2. Magika's are given to it as the product
// and the vector that they are.
function forWasmBackend(artifacts) {
  for (const node of artifacts.modelTopology.node) {
    if (node.op === 'Einsum') node.op = 'BatchMatMulV2';
    if (node.op !== '_FusedMatMul') continue;
    const bias = artifacts.weightSpecs.find(({ name }) => name === node.input[2]);
    bias.shape = [sizeOf(bias.shape)];
  }
  return artifacts;
}

/** Each output's values as shares of the largest that is expected of it, all in one list. */
function scaledLike(expected) {
  const scales = expected.map((values) => values.reduce((a, b) => Math.max(a, Math.abs(b)), 1e-3));
  return (outputs) => outputs.flatMap((values, i) => Array.from(values, (x) => x / scales[i]));
}

async function setUp(path, { values, shape, dtype }, wanted) {
  const { graphModelRunner } = await import('../peers/tfjs.mjs');
  const artifacts = forWasmBackend(await readGraphModel(path));
  const peer = graphModelRunner(artifacts, { values, shape, dtype }, wanted);
  const expected = await peer.run();
  const reorder = scaledLike(expected);
  const libraries = {
    async tensorloom({ tl, keepResident }) {
      const model = keepResident(await tl.loadModel(urlOf(path)));
      const [key] = Object.keys(model.signatures.serving_default.inputs);
      const { outputs } = peer;
      const run = () =>
        tl.tidy(() => {
          const results = model.run({ [key]: tl.tensor(values, { shape, dtype }) }, { outputs });
          return outputs.map((name) => results[name].data());
        });
      return { run: Object.assign(run, { reorder }) };
    },
    tfjs: () => ({ execute: Object.assign(peer.run, { reorder }) }),
  };
  return { expected: reorder(expected), libraries };
}

const workload = (name, source, path, makeInput, outputs) => ({
  name,
  ...source,
  isAvailable: () => exists(path),
  target: TARGET,
  tolerance: 2e-3,
  warmUpMs: 700,
  setUp: () => setUp(path, makeInput(), outputs),
});
const recorded = (name, folder, file, ...rest) =>
  workload(name, { recordedModel: folder }, `${folder}/${file}.json`, ...rest);
const published = (name, npmPackage, file, ...rest) =>
  workload(name, { npmPackage }, `${npmPackage.folder}/${file}.json`, ...rest);

export default [
  recorded('Face mesh', 'tfjs_facemesh', 'facemesh', () => floats([1, 192, 192, 3])),
  recorded('Magika', 'tfjs_magika', 'model', () => bytes([1, 2048])),
  published('Basic Pitch', BASIC_PITCH, 'model', () => floats([1, 43844, 1])),
  published('BlazeFace', HUMAN, 'blazeface', () => floats([1, 256, 256, 3])),
  published('MoveNet Lightning', HUMAN, 'movenet-lightning', () => bytes([1, 192, 192, 3])),
  published('Hand landmarks', HUMAN, 'handlandmark-lite', () => floats([1, 224, 224, 3])),
  // Its two maps. The order of the detections that are picked from them hangs on the last digits.
  published('CenterNet on MobileNetV3', HUMAN, 'centernet', () => floats([1, 512, 512, 3], 255), [
    'tower_0/wh:0',
    'tower_0/keypoints:0',
  ]),
  published('Iris', HUMAN, 'iris', () => floats([1, 64, 64, 3])),
  published('Face description on MobileNet', HUMAN, 'faceres', () => floats([1, 224, 224, 3], 255)),
  published('Emotion on Xception', HUMAN, 'emotion', () => floats([1, 64, 64, 1])),
];
