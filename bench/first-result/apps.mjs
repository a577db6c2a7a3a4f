// For each library, the least program that runs MobileNetV2 once, as its manual would have it. Each
// is bundled on its own. `input` is a Float32Array, `shape` is its shape, and `y` is the result.
const MODELS = '/build/bench-models/mobilenet_v2';
const CONVERTED = '/build/bench/first-result';
const PACKAGES = '/bench/node_modules';

const tensorloom = (entry, file) => `
  import * as tl from '../dist/${entry}.browser.js';
  await tl.init({ wasmUrl: (name) => '/dist/' + name });
  const model = await tl.loadModel('${file}');
  const y = Object.values(model.run(tl.tensor(input, { shape })))[0].data();`;

export const APPS = {
  'tensorloom/lite, TF.js model': tensorloom('lite', `${CONVERTED}/model.json`),
  'tensorloom/lite, SavedModel': tensorloom('lite', `${MODELS}/saved_model/saved_model.pb`),
  'tensorloom/lite, TFLite': tensorloom('lite', `${MODELS}/model.tflite`),
  'tensorloom, SavedModel': tensorloom('index', `${MODELS}/saved_model/saved_model.pb`),
  'TF.js, wasm backend': `
    import { setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
    import { loadGraphModel } from '@tensorflow/tfjs-converter';
    import { enableProdMode, setBackend, tensor } from '@tensorflow/tfjs-core';
    enableProdMode();
    setWasmPaths('${PACKAGES}/@tensorflow/tfjs-backend-wasm/dist/');
    await setBackend('wasm');
    const model = await loadGraphModel('${CONVERTED}/model.json');
    const y = model.execute(tensor(input, shape)).dataSync();`,
  'onnxruntime-web': `
    import * as ort from 'onnxruntime-web/wasm';
    ort.env.wasm.wasmPaths = { wasm: '${PACKAGES}/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm' };
    const session = await ort.InferenceSession.create('${CONVERTED}/model.onnx');
    const y = (await session.run({ x: new ort.Tensor(input, shape) })).y.data;`,
  'LiteRT.js': `
    import { loadAndCompile, loadLiteRt, Tensor } from '@litertjs/core';
    await loadLiteRt('${PACKAGES}/@litertjs/core/wasm/');
    const model = await loadAndCompile('${MODELS}/model.tflite', { accelerator: 'wasm' });
    const y = (await model.run([new Tensor(input, shape)]))[0].toTypedArray();`,
};
