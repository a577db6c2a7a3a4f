// Recurrent layers models that TF.js builds and saves, and both libraries then run. The input comes
// from JavaScript in every call, and the output is read back.
import { randomFloats, randomIndices } from '../lib/random.mjs';

const WORDS = 10000;

// Sigmoid gates are Keras's default, and one op in TF.js, where its own default takes three. Its
// orthogonal initializer would take minutes, and has no bearing on the time of a call.
const recurrent = (units, options) => ({
  units,
  recurrentActivation: 'sigmoid',
  recurrentInitializer: 'glorotUniform',
  ...options,
});

const SENTIMENT = {
  name: 'LSTM of 128 units over 100 words',
  layers: (layers) => [
    layers.embedding({ inputDim: WORDS, outputDim: 128, inputLength: 100 }),
    layers.lstm(recurrent(128)),
    layers.dense({ units: 2, activation: 'softmax' }),
  ],
  values: (count) => Float32Array.from(randomIndices(count, WORDS)),
};

const FORECAST = {
  name: 'Two LSTMs of 256 units over 50 steps',
  layers: (layers) => [
    layers.lstm(recurrent(256, { inputShape: [50, 32], returnSequences: true })),
    layers.lstm(recurrent(256)),
    layers.dense({ units: 8 }),
  ],
  values: randomFloats,
};

const TAGGER = {
  name: 'Bidirectional GRU of 64 units over 50 steps',
  layers: (layers) => [
    layers.bidirectional({
      inputShape: [50, 64],
      layer: layers.gru(recurrent(64, { returnSequences: true })),
    }),
    layers.dense({ units: 16, activation: 'softmax' }),
  ],
  values: randomFloats,
};

function inference(network, batchSize) {
  async function setUp() {
    const { tf, tfLayers, filesOf, keepResident, read } = await import('../peers/tfjs-layers.mjs');
    const theirs = keepResident(tfLayers.sequential({ layers: network.layers(tfLayers.layers) }));
    const shape = theirs.inputs[0].shape.with(0, batchSize);
    const values = network.values(shape.reduce((count, size) => count * size));
    const predictOnBatch = () => read(() => theirs.predictOnBatch(tf.tensor(values, shape)));
    async function tensorloom({ tl, keepResident, read }) {
      const model = keepResident(await tl.loadModel(await filesOf(theirs)));
      return { predict: () => read(() => model.predict(tl.tensor(values, { shape }))) };
    }
    return {
      expected: predictOnBatch(),
      libraries: { tensorloom, 'tfjs-layers': () => ({ predictOnBatch }) },
    };
  }
  const name = `${network.name}, batch ${batchSize}`;
  return { name, target: 2, tolerance: 1e-4, warmUpMs: 500, setUp };
}

export default [
  inference(SENTIMENT, 1),
  inference(SENTIMENT, 32),
  inference(FORECAST, 1),
  inference(TAGGER, 1),
];
