// Teaches a Keras model a new task: its layers are frozen, and a new head learns to tell shapes apart
// from what they see. The default base was trained in Keras to find the direction of a stroke.
// Usage: node examples/transfer-learning.mjs [--base FILE] [--layer NAME] [--out tuned.keras]
import { parseArgs } from 'node:util';

import * as tl from 'tensorloom';

const { values: args } = parseArgs({
  options: {
    base: { type: 'string' },
    // The layer that gives the features, as a vector. By default, the last but one.
    layer: { type: 'string' },
    out: { type: 'string', default: 'tuned.keras' },
  },
});

/** How far a point lies from the centre, by the measure whose contours have that shape. */
const SHAPES = {
  square: (x, y) => Math.max(Math.abs(x), Math.abs(y)),
  diamond: (x, y) => (Math.abs(x) + Math.abs(y)) / Math.SQRT2,
  circle: Math.hypot,
};
const NAMES = Object.keys(SHAPES);

/** Noisy outlines of random sizes in random places, with the number of each one's shape. */
function drawShapes(count, [height, width, channels]) {
  const between = (low, high) => low + Math.random() * (high - low);
  const labels = Array.from({ length: count }, (_, index) => index % NAMES.length);
  const pixels = new Float32Array(count * height * width * channels);
  let at = 0;
  for (const label of labels) {
    const [left, top, radius] = [between(0.4, 0.55), between(0.4, 0.55), between(0.2, 0.3)];
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        const distance = SHAPES[NAMES[label]](x / width - left, y / height - top);
        const isOnOutline = Math.abs(distance - radius) < 0.05;
        pixels.fill(Number(isOnOutline) + between(0, 0.2), at, (at += channels));
      }
    }
  }
  return [tl.tensor(pixels, { shape: [count, height, width, channels] }), tl.tensor(labels)];
}

const { layers } = tl.keras;

const base = await tl.loadModel(args.base ?? new URL('strokes.keras', import.meta.url));
base.trainable = false;

const features = base.getLayer(args.layer ?? -2).output;
const hidden = layers.dense(32, { activation: 'relu' }).apply(features);
const outputs = layers.dense(NAMES.length, { activation: 'softmax', name: 'shape' }).apply(hidden);
const tuned = tl.keras.model({ inputs: base.inputs, outputs, name: 'shapes' });
tuned.summary();

tuned.compile({
  optimizer: new tl.optimizers.Adam({ learningRate: 0.005 }),
  loss: 'sparse_categorical_crossentropy',
  metrics: ['accuracy'],
});
const [pictures, labels] = drawShapes(600, base.input.shape.slice(1));
const { history } = await tuned.fit(pictures, labels, { epochs: 15, validationSplit: 0.2 });
const percent = Math.round(100 * history.val_accuracy.at(-1));
console.log(`It names ${percent}% of the shapes that it has not seen.`);

await tuned.save(args.out);
console.log(`Open it in Python with keras.saving.load_model(${JSON.stringify(args.out)})`);
