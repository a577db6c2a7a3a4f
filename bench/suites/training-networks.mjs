// One traced SGD step of a classifier: forward, backward and update. Each call takes its batch from
// JavaScript and reads the loss.
import { randomFloats, randomIndices } from '../lib/random.mjs';

const CLASSES = 10;
// Small, so that the loss stays known however many steps a library gets through.
const TIMED_RATE = 1e-12;
const LEARNING_RATE = 0.05;

const sizeOf = (shape) => shape.reduce((product, size) => product * size);

const PERCEPTRON = {
  name: 'Perceptron 784-256-128-10, batch 64',
  input: [64, 784],
  kernels: [
    [784, 256],
    [256, 128],
    [128, CLASSES],
  ],
};

// Kernels of rank 4 are convolutions with a stride of 2.
const CONVOLUTIONAL = {
  name: 'Convolutional net 28×28, 16 and 32 channels, batch 32',
  input: [32, 28, 28, 1],
  kernels: [
    [3, 3, 1, 16],
    [3, 3, 16, 32],
    [7 * 7 * 32, CLASSES],
  ],
};

function makeData({ input, kernels }) {
  const labels = new Float32Array(input[0] * CLASSES);
  randomIndices(input[0], CLASSES).forEach((label, row) => (labels[row * CLASSES + label] = 1));
  const layers = kernels.map((shape) => {
    const scale = Math.sqrt(6 / sizeOf(shape.slice(0, -1)));
    return { shape, values: randomFloats(sizeOf(shape)).map((value) => (2 * value - 1) * scale) };
  });
  return { input, images: randomFloats(sizeOf(input)), labels, layers };
}

function tensorloomStep({ tl, keepResident, read }, data, learningRate) {
  const { input, images, labels, layers } = data;
  const weights = layers.map(({ values, shape }) =>
    [tl.variable(values, { shape }), tl.variable(() => tl.zeros(shape.slice(-1)))].map(
      keepResident,
    ),
  );
  const layer = (x, [kernel, bias], depth) => {
    const active = depth > 0 ? tl.relu(x) : x;
    const product =
      kernel.rank === 4
        ? tl.conv2d(active, kernel, { strides: 2, padding: 'SAME' })
        : tl.matmul(tl.reshape(active, [input[0], -1]), kernel);
    return tl.add(product, bias);
  };
  const lossOf = (x, y) =>
    tl.reduceMean(tl.softmaxCrossEntropyWithLogits(y, weights.reduce(layer, x)));
  const sgd = keepResident(new tl.optimizers.SGD({ learningRate }));
  const step = keepResident(tl.trace((x, y) => sgd.minimize(() => lossOf(x, y), weights.flat())));
  const batch = () => [
    tl.tensor(images, { shape: input }),
    tl.tensor(labels, { shape: [input[0], CLASSES] }),
  ];
  return () => read(() => step(...batch()));
}

function jaxStep({ np, nn, lax, jit, valueAndGrad, keepResident }, data, learningRate) {
  const { input, images, labels, layers } = data;
  // Its convolutions take channels first, and so its weights are arranged that way at the start.
  const arrange = ({ values, shape }, depth) => {
    const kernel = np.array(values, { shape });
    if (shape.length === 4) return kernel.transpose([3, 2, 0, 1]);
    const channels = layers[depth - 1]?.shape[3];
    return channels
      ? kernel.reshape([-1, channels, shape[1]]).transpose([1, 0, 2]).reshape(shape)
      : kernel;
  };
  let weights = layers.map((each, depth) => [arrange(each, depth), np.zeros(each.shape.slice(-1))]);
  keepResident({ dispose: () => weights.flat().forEach((each) => each.dispose()) });
  const layer = (x, [kernel, bias], depth) => {
    const active = depth > 0 ? nn.relu(x) : x;
    if (kernel.ndim === 2) return np.matmul(active.reshape([input[0], -1]), kernel).add(bias);
    return lax.conv(active, kernel, [2, 2], 'SAME').add(bias.reshape([-1, 1, 1]));
  };
  const lossOf = (all, x, y) =>
    nn
      .logSoftmax(all.reduce(layer, x))
      .mul(y)
      .sum()
      .mul(-1 / input[0]);
  const step = keepResident(
    jit((all, x, y) => {
      const [loss, grads] = valueAndGrad(lossOf)(
        all.map((pair) => pair.map((each) => each.ref)),
        x,
        y,
      );
      return [
        loss,
        all.map((pair, i) => pair.map((each, j) => each.sub(grads[i][j].mul(learningRate)))),
      ];
    }),
  );
  const shape = input.length === 4 ? [input[0], input[3], input[1], input[2]] : input;
  return () => {
    const y = np.array(labels, { shape: [input[0], CLASSES] });
    const [loss, next] = step(weights, np.array(images, { shape }), y);
    weights = next;
    return loss.dataSync();
  };
}

/** The losses of three real steps, which only agree if the gradients do. */
const lossesOf = (step) => [0, 1, 2].map(() => step()[0]);

function trainingStep(network) {
  async function setUp() {
    const data = makeData(network);
    const ours = await import('../peers/tensorloom.mjs');
    const losses = lossesOf(tensorloomStep(ours, data, LEARNING_RATE));
    const jax = (adapter) => {
      const theirs = lossesOf(jaxStep(adapter, data, LEARNING_RATE));
      if (!theirs.every((loss, i) => Math.abs(loss - losses[i]) < 1e-3)) {
        throw new Error(`${network.name}: the losses are ${losses} here, but ${theirs} in jax-js`);
      }
      return { jit: jaxStep(adapter, data, TIMED_RATE) };
    };
    const tensorloom = (adapter) => ({ traced: tensorloomStep(adapter, data, TIMED_RATE) });
    return { expected: [losses[0]], libraries: { tensorloom, jax } };
  }
  return { name: network.name, target: 1.5, tolerance: 1e-3, warmUpMs: 500, setUp };
}

export default [PERCEPTRON, CONVOLUTIONAL].map(trainingStep);
