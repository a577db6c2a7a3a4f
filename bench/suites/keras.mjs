// Keras's files: beside the SavedModel of the same model, beside TF.js on the same layers model, and
// the time to open one. The input comes from JavaScript in every call, and the output is read back.
import { OURS } from '../lib/labels.mjs';
import { build, setting } from '../lib/setting.mjs';
import { readLayers, readLayersModel, urlOf } from '../models/files.mjs';
import { tensorloomRunner } from '../models/runner.mjs';

const MODEL = { tolerance: 1e-3, warmUpMs: 1500 };

function besideSavedModel(name, kerasModel) {
  const baseline = 'SavedModel';
  async function setUp() {
    const { input, output } = await readLayers(kerasModel);
    const tensorloom = async (adapter) => ({
      [baseline]: await tensorloomRunner(
        adapter,
        `${kerasModel}/saved_model/saved_model.pb`,
        input,
      ),
      '.keras': await tensorloomRunner(adapter, `${kerasModel}/model.keras`, input),
    });
    return { expected: output.values, libraries: { tensorloom } };
  }
  return { name: `${name} as .keras`, ...MODEL, kerasModel, target: 0.95, baseline, setUp };
}

async function setUpLayersModel() {
  const folder = 'mobilenet_v2/layers_model';
  const { input, output } = await readLayers('mobilenet_v2');
  const libraries = {
    tensorloom: async (adapter) => ({
      run: await tensorloomRunner(adapter, `${folder}/model.json`, input),
    }),
    async 'tfjs-layers'({ tf, tfLayers, keepResident, read }) {
      const source = tf.io.fromMemory(await readLayersModel(folder));
      const model = keepResident(await tfLayers.loadLayersModel(source));
      const predict = () => model.predictOnBatch(tf.tensor(input.values, input.shape));
      return { predictOnBatch: () => read(predict) };
    },
  };
  return { expected: output.values, libraries };
}

// In a new process, so that importing the readers and warming them up both count.
const OPEN = `
  const tl = await import('tensorloom');
  await tl.init(JSON.parse(process.argv[1]));
  const start = performance.now();
  const model = await tl.loadModel(new URL(process.argv[2]));
  if (!model.signatures.serving_default) throw new Error('The model has no signature');
  console.log(performance.now() - start);`;

async function measureOpening(rounds) {
  const { execFileSync } = await import('node:child_process');
  const args = [
    JSON.stringify({ build, threads: setting.threads }),
    urlOf('mobilenet_v2/model.keras').href,
  ];
  const time = () =>
    execFileSync(process.execPath, ['--input-type=module', '-e', OPEN, ...args], {
      cwd: new URL('../..', import.meta.url),
    });
  return [
    { library: OURS, way: 'loadModel', samples: Array.from({ length: rounds }, time).map(Number) },
  ];
}

export default [
  besideSavedModel('MobileNetV2', 'mobilenet_v2'),
  besideSavedModel('Transformer encoder', 'encoder'),
  {
    name: 'MobileNetV2 as a layers model',
    ...MODEL,
    kerasModel: 'mobilenet_v2',
    target: 2,
    setUp: setUpLayersModel,
  },
  {
    name: 'Opening a .keras file of 15 MB',
    kerasModel: 'mobilenet_v2',
    limitMs: 1000,
    needsNode: true,
    measure: measureOpening,
  },
];
