// TensorFlow.js's layers, on the backend that ./tfjs.mjs sets up.
import { tf } from './tfjs.mjs';

export * from './tfjs.mjs';
export * as tfLayers from '@tensorflow/tfjs-layers';

/** A layers model as the files that it saves, by name. */
export async function filesOf(model) {
  const files = new Map();
  const write = ({ modelTopology, weightSpecs, weightData }) => {
    const weightsManifest = [{ paths: ['weights.bin'], weights: weightSpecs }];
    const json = JSON.stringify({ format: 'layers-model', modelTopology, weightsManifest });
    files.set('model.json', new TextEncoder().encode(json));
    files.set('weights.bin', new Uint8Array(weightData));
    return {};
  };
  await model.save(tf.io.withSaveHandler(write));
  return files;
}
