// An epoch of `fit`, with shuffling and accuracy, on a layers model that TF.js builds and saves. Both
// libraries hold the examples as tensors.
import { randomFloats, randomIndices } from '../lib/random.mjs';

// Small, so that the loss stays known however many epochs a library gets through.
const TIMED_RATE = 1e-12;
const LEARNING_RATE = 1e-3;
const EPSILON = 1e-7;
const BATCH_SIZE = 32;
const OBJECTIVE = { loss: 'categoricalCrossentropy', metrics: ['accuracy'] };

function makeData({ sizes, count }) {
  const classes = sizes.at(-1);
  const labels = new Float32Array(count * classes);
  randomIndices(count, classes).forEach((label, row) => (labels[row * classes + label] = 1));
  return [
    [randomFloats(count * sizes[0]), [count, sizes[0]]],
    [labels, [count, classes]],
  ];
}

function buildInTfjs({ layers, sequential }, [inputSize, ...sizes]) {
  const dense = (units, depth) =>
    layers.dense({
      units,
      activation: depth === sizes.length - 1 ? 'softmax' : 'relu',
      ...(depth === 0 && { inputShape: [inputSize] }),
    });
  return sequential({ layers: sizes.map(dense) });
}

/** A way to run epochs at a rate, from the model's weights as they are then. */
const epochsOf = (model, tensors, adam, options) => (learningRate, shuffle) => {
  model.compile({ optimizer: adam(learningRate), ...OBJECTIVE });
  const all = { batchSize: BATCH_SIZE, shuffle, verbose: 0, ...options };
  return async () => (await model.fit(...tensors, all)).history.loss;
};

function epoch(workload) {
  const name = `Perceptron ${workload.sizes.join('-')}, ${workload.count} examples, Adam`;
  async function setUp() {
    const data = makeData(workload);
    const peer = await import('../peers/tfjs-layers.mjs');
    const own = await import('../peers/tensorloom.mjs');
    const tensorsIn = ({ resident }) => data.map((each) => resident(...each));
    const model = peer.keepResident(buildInTfjs(peer.tfLayers, workload.sizes));
    const ours = epochsOf(
      own.keepResident(await own.tl.loadModel(await peer.filesOf(model))),
      tensorsIn(own),
      (learningRate) => own.keepResident(new own.tl.optimizers.Adam({ learningRate })),
    );
    const theirs = epochsOf(
      model,
      tensorsIn(peer),
      (rate) => peer.keepResident(peer.tf.train.adam(rate, 0.9, 0.999, EPSILON)),
      { yieldEvery: 'never' },
    );
    // The losses of a real epoch only agree if the gradients do.
    const [[here], [there]] = [
      await ours(LEARNING_RATE, false)(),
      await theirs(LEARNING_RATE, false)(),
    ];
    if (!(Math.abs(here - there) < 5e-3)) {
      throw new Error(`${name}: an epoch's loss is ${here} here, but ${there} in TF.js`);
    }
    const [fit, peerFit] = [ours, theirs].map((each) => each(TIMED_RATE, true));
    return {
      expected: await peerFit(),
      libraries: { tensorloom: () => ({ fit }), 'tfjs-layers': () => ({ fit: peerFit }) },
    };
  }
  return { name, target: 2, tolerance: 2e-2, warmUpMs: 1000, setUp };
}

export default [
  { sizes: [784, 128, 10], count: 2048 },
  { sizes: [20, 64, 64, 3], count: 2048 },
].map(epoch);
