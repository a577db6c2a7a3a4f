// Products, convolution and softmax, in float32. Weights stay resident, the input comes from
// JavaScript in every call, and the result is read back into a typed array.
import { randomFloats } from '../lib/random.mjs';

const centered = (length) => randomFloats(length).map((value) => value - 0.5);

/** Moves the last axis of [rows, columns] to the front. */
function transposed(values, columns) {
  const rows = values.length / columns;
  return values.map((_, i) => values[(i % rows) * columns + Math.floor(i / rows)]);
}

// Only an asynchronous read lets jax-js use its workers.
function jaxWays({ eagerAndCompiled }, fn, call) {
  const { eager, jit } = eagerAndCompiled(fn, call);
  return {
    eager: () => eager().dataSync(),
    jit: () => jit().dataSync(),
    async: () => jit().data(),
  };
}

function setUpProduct(rows, depth, columns) {
  const [xShape, wShape] = [
    [rows, depth],
    [depth, columns],
  ];
  const x = centered(rows * depth);
  const w = centered(depth * columns).reverse();
  const byColumn = transposed(w, columns);
  const expected = new Float32Array(rows * columns).map((_, i) => {
    const [row, column] = [Math.floor(i / columns) * depth, (i % columns) * depth];
    let sum = 0;
    for (let k = 0; k < depth; k++) sum += x[row + k] * byColumn[column + k];
    return sum;
  });
  const libraries = {
    tensorloom({ tl, resident, read }) {
      const weights = resident(w, wShape);
      return { matmul: () => read(() => tl.matmul(tl.tensor(x, { shape: xShape }), weights)) };
    },
    tfjs({ tf, resident, read }) {
      const weights = resident(w, wShape);
      return {
        matMul: () => read(() => tf.matMul(tf.tensor(x, xShape), weights)),
      };
    },
    onnxruntime: async ({ node, runner, tensor }) => ({
      MatMul: await runner(
        [node('MatMul', ['x', 'w'], 'y')],
        { w: tensor(w, wShape) },
        { x: tensor(x, xShape) },
      ),
    }),
    jax(adapter) {
      const { np, resident } = adapter;
      const weights = resident(w, wShape);
      const call = (multiply) => multiply(np.array(x, { shape: xShape }), weights.ref);
      return jaxWays(adapter, (left, right) => np.matmul(left, right), call);
    },
    async litert({ oneOpModel, runner }) {
      const model = oneOpModel('FULLY_CONNECTED', {
        inputShape: xShape,
        outputShape: [rows, columns],
        constants: [{ shape: [columns, depth], values: byColumn }],
      });
      return { FULLY_CONNECTED: await runner(model, x, xShape) };
    },
  };
  return { expected, libraries };
}

function setUpConvolution() {
  const [size, channels] = [56, 64];
  const shape = [1, size, size, channels];
  const filterShape = [3, 3, channels, channels];
  const x = centered(size * size * channels);
  const filter = centered(9 * channels * channels);
  const ohwi = transposed(filter, channels);
  const expected = x.map((_, i) => {
    const [pixel, output] = [Math.floor(i / channels), i % channels];
    let sum = 0;
    for (let tap = 0; tap < 9; tap++) {
      const row = Math.floor(pixel / size) + Math.floor(tap / 3) - 1;
      const column = (pixel % size) + (tap % 3) - 1;
      if (Math.min(row, column) < 0 || Math.max(row, column) >= size) continue;
      const [from, weights] = [(row * size + column) * channels, (output * 9 + tap) * channels];
      for (let k = 0; k < channels; k++) sum += x[from + k] * ohwi[weights + k];
    }
    return sum;
  });

  // Two peers want channels first. They get their data that way, and are not timed moving it.
  const nchw = { values: transposed(x, channels), shape: [1, channels, size, size] };
  const oihw = { values: new Float32Array(filter.length), shape: [channels, channels, 3, 3] };
  for (let start = 0; start < filter.length; start += 9 * channels) {
    oihw.values.set(transposed(ohwi.subarray(start, start + 9 * channels), channels), start);
  }
  const channelsFirst = (ways) => {
    for (const run of Object.values(ways))
      run.reorder = (values) => transposed(values, size * size);
    return ways;
  };
  const libraries = {
    tensorloom({ tl, resident, read }) {
      const weights = resident(filter, filterShape);
      return {
        conv2d: () => read(() => tl.conv2d(tl.tensor(x, { shape }), weights, { padding: 'SAME' })),
      };
    },
    tfjs({ tf, resident, read }) {
      const weights = resident(filter, filterShape);
      return { conv2d: () => read(() => tf.conv2d(tf.tensor(x, shape), weights, 1, 'same')) };
    },
    async onnxruntime({ node, runner, tensor }) {
      const Conv = await runner(
        [node('Conv', ['x', 'w'], 'y', { pads: [1, 1, 1, 1] })],
        { w: tensor(oihw.values, oihw.shape) },
        { x: tensor(nchw.values, nchw.shape) },
      );
      return channelsFirst({ Conv });
    },
    jax(adapter) {
      const { lax, np, resident } = adapter;
      const weights = resident(oihw.values, oihw.shape);
      const call = (convolve) =>
        convolve(np.array(nchw.values, { shape: nchw.shape }), weights.ref);
      return channelsFirst(
        jaxWays(adapter, (image, w) => lax.conv(image, w, [1, 1], 'SAME'), call),
      );
    },
    async litert({ oneOpModel, runner }) {
      const constants = [
        { shape: [channels, 3, 3, channels], values: ohwi },
        { shape: [channels], values: new Float32Array(channels) },
      ];
      const model = oneOpModel('CONV_2D', { inputShape: shape, outputShape: shape, constants });
      return { CONV_2D: await runner(model, x, shape) };
    },
  };
  return { expected, libraries };
}

function setUpSoftmax() {
  const shape = [256, 1000];
  const x = centered(shape[0] * shape[1]).map((value) => 10 * value);
  const expected = x.map(Math.exp);
  for (let start = 0; start < x.length; start += shape[1]) {
    const row = expected.subarray(start, start + shape[1]);
    const sum = row.reduce((a, b) => a + b);
    row.set(row.map((value) => value / sum));
  }
  const libraries = {
    tensorloom: ({ tl, read }) => ({
      softmax: () => read(() => tl.softmax(tl.tensor(x, { shape }))),
    }),
    tfjs: ({ tf, read }) => ({ softmax: () => read(() => tf.softmax(tf.tensor(x, shape))) }),
    onnxruntime: async ({ node, runner, tensor }) => ({
      Softmax: await runner([node('Softmax', ['x'], 'y')], {}, { x: tensor(x, shape) }),
    }),
    jax(adapter) {
      const { nn, np } = adapter;
      return jaxWays(
        adapter,
        (logits) => nn.softmax(logits),
        (softmax) => softmax(np.array(x, { shape })),
      );
    },
    litert: async ({ oneOpModel, runner }) => ({
      SOFTMAX: await runner(
        oneOpModel('SOFTMAX', { inputShape: shape, outputShape: shape }),
        x,
        shape,
      ),
    }),
  };
  return { expected, libraries };
}

const PRODUCT = {
  target: { simd: 1, relaxed: 1.25, 'LiteRT.js': 1 },
  tolerance: 1e-4,
  warmUpMs: 400,
};

export default [
  { name: 'Product, 512 x 512 x 512', ...PRODUCT, setUp: () => setUpProduct(512, 512, 512) },
  {
    name: 'Convolution, 3 x 3 of [1, 56, 56, 64]',
    ...PRODUCT,
    target: { ...PRODUCT.target, relaxed: 2 },
    setUp: setUpConvolution,
  },
  {
    name: 'Product, [1, 1024] x [1024, 1024]',
    ...PRODUCT,
    target: 1,
    setUp: () => setUpProduct(1, 1024, 1024),
  },
  { name: 'Softmax of [256, 1000]', target: 1.1, tolerance: 1e-6, setUp: setUpSoftmax },
];
