// Prints hashes of the results of ops that are large enough to be shared among threads.
import { createHash } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';

import * as tl from 'tensorloom';

await tl.init();

function values(...shape) {
  const data = new Float32Array(shape.reduce((a, b) => a * b)).map((_, i) => Math.sin(i));
  return tl.tensor(data, { shape });
}

const [square, tall, wide] = [values(403, 403), values(3001, 35), values(35, 3001)];
const [image, stack, few] = [values(2, 37, 70, 22), values(11, 67, 67), values(2, 99, 99, 3)];
const [filter, depthwise] = [values(3, 3, 22, 19), values(3, 3, 22, 1)];
const [large, long] = [values(1100, 1030), values(700_001)];
const SAME = { padding: 'SAME' };
const gradientsOf = (f, ...sources) => {
  const tape = new tl.GradientTape();
  const y = tape.record(() => (tape.watch(sources), tl.square(f(...sources))));
  return tl.concat(
    tape.gradient(y, sources).map((each) => tl.reshape(each, [-1])),
    0,
  );
};

const levels = (x) => tl.rawOps._Quantize({ input: x, T: 'int8', scale: 0.01 });
const OUTPUT_LEVELS = { output_scale: 0.1, output_zero_point: 3 };
const LEVELS = { input_scale: 0.01, input_zero_point: -5, ...OUTPUT_LEVELS };
const convolveLevels = (weights, outputs, depthwise) =>
  tl.rawOps._Int8Conv2D({
    input: levels(image),
    weights: levels(weights),
    bias: tl.range(outputs),
    weight_scales: [0.01],
    strides: [1, 1, 1, 1],
    depthwise,
    ...SAME,
    ...LEVELS,
  });
const multiplyInRange = (input) =>
  tl.rawOps._DynamicRangeMatMul({
    input,
    weights: levels(large),
    weight_scales: 0.01,
    bias: large.slice(':, 0'),
  });

const OPS = {
  product: () => tl.matmul(square, square),
  unpackedProduct: () => tl.matmul(square, tl.square(square)),
  transposedProduct: () => tl.matmul(square, square, { transposeA: true, transposeB: true }),
  tallProduct: () => tl.matmul(tall, wide.slice(':, :21')),
  wideProduct: () => tl.matmul(tall.slice(':9'), wide),
  narrowProduct: () => tl.matmul(large, large.slice(':1030, :3')),
  deepProduct: () => tl.matmul(wide, tall),
  stackedProducts: () => tl.matmul(stack, stack, { transposeB: true }),
  vectorByMatrix: () => tl.matmul(large.slice(':, :1'), large, { transposeA: true }),
  matrixByVector: () => tl.matmul(large, large.slice(':1030, :1')),
  convolution: () => tl.conv2d(image, filter, SAME),
  dilatedConvolution: () => tl.conv2d(image, filter, { ...SAME, dilations: 2 }),
  firstConvolution: () => tl.conv2d(few, filter.slice(':, :, :3'), { ...SAME, strides: 2 }),
  convolutionGradients: () => gradientsOf((x, w) => tl.conv2d(x, w, SAME), image, filter),
  wideConvolution: () => tl.conv2d(image.slice(':1, :9, :9'), values(3, 3, 22, 150), SAME),
  longConvolution: () => tl.conv2d(image, values(2, 11, 22, 19), SAME),
  narrowConvolution: () => tl.conv2d(image, filter.slice('..., :3'), SAME),
  transposedConvolution: () =>
    tl.conv2dTranspose(image.slice(':1'), values(5, 5, 7, 22), [74, 140], { ...SAME, strides: 2 }),
  depthwise: () => tl.depthwiseConv2d(image, depthwise, SAME),
  stridedDepthwise: () => tl.depthwiseConv2d(image, depthwise, { ...SAME, strides: 2 }),
  depthwiseGradients: () => gradientsOf((x, w) => tl.depthwiseConv2d(x, w, SAME), image, depthwise),
  maxPool: () => tl.maxPool(image, 3, { ...SAME, strides: 1 }),
  avgPool: () => tl.avgPool(image, 3, { ...SAME, strides: 2 }),
  poolGradient: () => gradientsOf((x) => tl.maxPool(x, 3, { ...SAME, strides: 2 }), image),
  softmax: () => tl.softmax(square),
  narrowSoftmax: () => tl.logSoftmax(few),
  attention: () => tl.trace((x) => tl.matmul(tl.softmax(tl.matmul(x, x)), x))(stack),
  tanh: () => tl.tanh(long),
  comparison: () => tl.less(long, 0.5),
  select: () => tl.where(tl.less(long, 0), long, 2),
  bias: () => tl.add(image, image.slice('0, 0, 0')),
  outerSum: () => tl.add(large.slice(':, :1'), large.slice(':1')),
  middleBroadcast: () => tl.subtract(few, few.slice(':, :1, :, :1')),
  sum: () => tl.reduceSum(long),
  rowSums: () => tl.reduceSum(large, { axis: 1 }),
  columnSums: () => tl.reduceSum(large, { axis: 0 }),
  middleMaxima: () => tl.reduceMax(tl.reshape(large, [110, 515, 20]), { axis: 1 }),
  transpose: () => tl.transpose(large),
  int8Convolution: () => convolveLevels(tl.reshape(filter, [19, 3, 3, 22]), 19, false),
  int8Depthwise: () => convolveLevels(tl.reshape(depthwise, [1, 3, 3, 22]), 22, true),
  int8Pool: () =>
    tl.rawOps._Int8Pool({ input: levels(image), operation: 'Avg', ksize: [1, 3, 3, 1], ...LEVELS }),
  tallDynamicRange: () => multiplyInRange(large.slice(':203')),
  wideDynamicRange: () => multiplyInRange(large.slice(':5')),
  permutation: () => tl.rawOps.Transpose({ x: image, perm: [2, 0, 1, 3] }),
};

while (tl.runtimeInfo().runningThreads < tl.runtimeInfo().threads) {
  tl.tidy(() => void OPS.product());
  await setTimeout(10);
}

const hashOf = (op) => tl.tidy(() => createHash('sha1').update(op().data()).digest('hex'));
// Again and again, since the threads divide the work differently each time.
const hashes = Object.entries(OPS).map(([name, op]) => [name, [op, op, op, op].map(hashOf)]);
console.log(JSON.stringify(Object.fromEntries(hashes)));
