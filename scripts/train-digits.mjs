// Trains the demo's reader of digits on MNIST, and writes web-demo/samples/digits.keras.
// Usage: node scripts/train-digits.mjs [--epochs N] [--out FILE]
import { join } from 'node:path';
import { parseArgs } from 'node:util';

import * as tl from 'tensorloom';

import { augment } from './digits/augment.mjs';
import { Dice } from './digits/dice.mjs';
import { roundNines } from './digits/flourishes.mjs';
import { AREA, loadMnist, SIDE } from './digits/mnist.mjs';
import { root } from './lib/paths.mjs';
import { main } from './lib/process.mjs';

const SEED = 1;
const BATCH_SIZE = 50;
const WARMUP_STEPS = 100;

function buildModel() {
  const { input, layers, sequential } = tl.keras;
  const detect = (name, filters, size, strides) => [
    layers.conv2d(filters, size, { name, strides, padding: 'same', activation: 'relu' }),
    layers.batchNormalization({ name: `${name}_norm`, momentum: 0.95 }),
  ];
  return sequential(
    [
      input({ name: 'picture', shape: [SIDE, SIDE, 1] }),
      layers.rescaling(-1 / 255, { name: 'darkness', offset: 1 }),
      ...detect('edges', 16, 5, 2),
      ...detect('strokes', 32, 3, 1),
      layers.maxPooling2d(2, { name: 'shrink' }),
      ...detect('curves', 48, 3, 1),
      ...detect('shapes', 80, 3, 2),
      layers.globalAveragePooling2d({ name: 'anywhere' }),
      layers.dense(10, { name: 'digit', activation: 'softmax' }),
    ],
    { name: 'digits' },
  );
}

function* batchesOf(examples, pictureOf) {
  for (let start = 0; start < examples.length; start += BATCH_SIZE) {
    const batch = examples.slice(start, start + BATCH_SIZE);
    const levels = new Float32Array(batch.length * AREA);
    batch.forEach((example, index) => levels.set(pictureOf(example), index * AREA));
    const pictures = tl.tensor(levels, { shape: [batch.length, SIDE, SIDE, 1] });
    yield [pictures, batch.map(({ digit }) => digit)];
    pictures.dispose();
  }
}

async function train(model, examples, epochs) {
  const numSteps = epochs * Math.ceil(examples.length / BATCH_SIZE);
  const learningRate = tl.optimizers.schedules.cosineDecay(0, numSteps - WARMUP_STEPS, {
    warmupTarget: 0.005,
    warmupSteps: WARMUP_STEPS,
  });
  model.compile({
    optimizer: new tl.optimizers.AdamW({ learningRate, weightDecay: 0.05 }),
    loss: 'sparse_categorical_crossentropy',
    metrics: ['accuracy'],
  });
  const dice = new Dice(SEED);
  const batches = () => batchesOf(dice.shuffled(examples), (example) => augment(example, dice));
  await model.fit(batches, { epochs, verbose: 2 });
}

async function printAccuracies(model, examples) {
  const dice = new Dice(SEED + 1);
  const views = {
    'dark on light': ({ ink }) => ink.map((level) => 255 - level),
    'light on dark': ({ ink }) => ink,
    augmented: (example) => augment(example, dice),
  };
  for (const [name, pictureOf] of Object.entries(views)) {
    const { accuracy } = await model.evaluate(batchesOf(examples, pictureOf));
    console.log(`MNIST's test set, ${name}: ${(100 * accuracy).toFixed(2)}%`);
  }
}

await main(async () => {
  const { values: args } = parseArgs({
    options: {
      epochs: { type: 'string', default: '20' },
      out: { type: 'string', default: join(root, 'web-demo', 'samples', 'digits.keras') },
    },
  });
  const { training, test } = await loadMnist();
  // This build gives the same bits on every processor.
  await tl.init({ build: 'simd' });
  tl.random.setSeed(SEED);

  const model = buildModel();
  model.summary();
  await train(model, [...training, ...roundNines(training)], Number(args.epochs));
  // A model of the same layers that was never compiled has no optimizer's state to save.
  const { inputs, outputs, name } = model;
  await tl.keras.model({ inputs, outputs, name }).save(args.out);
  await printAccuracies(model, test);
});
