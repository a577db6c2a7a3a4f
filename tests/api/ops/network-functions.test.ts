// The functions for losses, normalization, ranking and images.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { expectClose, expectNumbers, numbersOf, wave } from '../support/waves.js';

beforeAll(() => tl.init());

const { LN2, log, exp, sqrt } = Math;
const { losses } = tl;
const boxes = [
  [0, 0, 1, 1],
  [0, 0, 1, 0.9],
  [2, 2, 3, 3],
];

test.each<[string, () => tl.Tensor, number[]]>([
  ['gelu', () => tl.gelu([-1, 0, 2]), [-0.1586553, 0, 1.9544997]],
  ['approximate gelu', () => tl.gelu([-1, 2], { approximate: true }), [-0.158808, 1.9545977]],
  ['silu', () => tl.silu([1], { beta: 2 }), [1 / (1 + exp(-2))]],
  ['logSigmoid', () => tl.logSigmoid([-200, 0]), [-200, -LN2]],
  [
    'l2Normalize',
    () =>
      tl.l2Normalize(
        [
          [3, 4],
          [0, 0],
        ],
        { axis: 1 },
      ),
    [0.6, 0.8, 0, 0],
  ],
  [
    'moments',
    () =>
      tl.moments(
        [
          [1, 3],
          [2, 8],
        ],
        { axis: 1 },
      ).variance,
    [1, 9],
  ],
  [
    'layerNormalization',
    () => tl.layerNormalization([[1, 5]], { scale: 2, offset: [0, 1], epsilon: 0 }),
    [-2, 3],
  ],
  [
    'localResponseNormalization',
    () => tl.localResponseNormalization([[[[1, 2]]]]),
    [1 / sqrt(6), 2 / sqrt(6)],
  ],
  ['meanSquaredError', () => losses.meanSquaredError([0, 0], [1, 3]), [5]],
  [
    'weights',
    () => losses.meanAbsoluteError([0, 0], [1, -3], { weights: [4, 2], reduction: 'sum' }),
    [10],
  ],
  ['huber', () => losses.huber([0, 0], [1, -5], { delta: 2, reduction: 'none' }), [0.5, 8]],
  ['hinge', () => losses.hinge([0, -1, 1], [0.5, -2, 0.25], { reduction: 'none' }), [1.5, 0, 0.75]],
  ['logLoss', () => losses.logLoss([1, 0], [0.5, 0.75]), [1.5 * LN2]],
  ['klDivergence', () => losses.klDivergence([1, 0], [0.5, 0.5]), [LN2]],
  ['cosineDistance', () => losses.cosineDistance([[1, 0]], [[3, 4]]), [0.4]],
  [
    'sigmoidCrossEntropy',
    () => tl.sigmoidCrossEntropyWithLogits([1, 0, 0], [0, 200, -200]),
    [LN2, 200, 0],
  ],
  ['smoothed labels', () => losses.sigmoidCrossEntropy([1], [100], { labelSmoothing: 0.2 }), [10]],
  ['integer labels', () => losses.sigmoidCrossEntropy(tl.constant([1]), [0]), [LN2]],
  [
    'softmaxCrossEntropy',
    () => losses.softmaxCrossEntropy([[1, 0]], [[100, 0]], { labelSmoothing: 0.2 }),
    [10],
  ],
  ['a single row', () => tl.softmaxCrossEntropyWithLogits([0, 1], [log(3), 0]), [2 * LN2]],
  [
    'sequences',
    () =>
      losses.sparseSoftmaxCrossEntropy(
        [[0, 1]],
        [
          [
            [0, 0],
            [log(3), 0],
          ],
        ],
        { reduction: 'none' },
      ),
    [LN2, 2 * LN2],
  ],
  [
    'conv1d',
    () => tl.conv1d([[[1], [2], [3]]], [[[1]], [[10]]], { padding: [1, 0], stride: 2 }),
    [10, 32],
  ],
  [
    'conv1d with channels first',
    () => tl.conv1d([[[1, 2, 3]]], [[[1]], [[10]]], { dataFormat: 'NCW', dilation: 2 }),
    [31],
  ],
  [
    'conv2dTranspose',
    () => tl.conv2dTranspose([[[[1], [2]]]], [[[[1]], [[10]]]], [1, 4], { strides: [1, 2] }),
    [1, 10, 2, 20],
  ],
  [
    'conv3d',
    () => tl.conv3d(tl.ones([1, 4, 2, 2, 1]), tl.ones([2, 2, 2, 1, 1]), { strides: 2 }),
    [8, 8],
  ],
  [
    'maxPool3d',
    () => tl.maxPool3d(tl.reshape(tl.tensor([1, 4, 3, 2]), [1, 2, 2, 1, 1]), [2, 1, 1]),
    [3, 4],
  ],
  [
    'avgPool3d',
    () => tl.avgPool3d(tl.reshape(tl.tensor([1, 4, 3, 2]), [1, 2, 2, 1, 1]), [2, 1, 1]),
    [2, 3],
  ],
  ['topK', () => tl.topK([1, 5, 3, 5], 3).indices, [1, 3, 2]],
  [
    'inTopK',
    () =>
      tl.inTopK(
        [0, 0],
        [
          [1, 2, 3],
          [2, 2, 3],
        ],
        2,
      ),
    [0, 1],
  ],
  ['resize', () => tl.image.resize([[[0], [4]]], [1, 4]), [0, 1, 3, 4]],
  [
    'resize by corners',
    () => tl.image.resize([[[0], [4]]], [1, 3], { alignCorners: true }),
    [0, 2, 4],
  ],
  ['resize by area', () => tl.image.resize([[[0], [4]]], [1, 1], { method: 'area' }), [2]],
  [
    'cropAndResize',
    () =>
      tl.image.cropAndResize([[[[0], [4]]]], [[0, 0.5, 0, 2]], [0], [1, 2], {
        extrapolationValue: 9,
      }),
    [2, 9],
  ],
  [
    'extractPatches',
    () => tl.image.extractPatches([[[[1], [2], [3]]]], [1, 2], { strides: 1 }),
    [1, 2, 2, 3],
  ],
  ['nonMaxSuppression', () => tl.image.nonMaxSuppression(boxes, [0.8, 0.9, 0.1], 5), [1, 2]],
  [
    'soft suppression',
    () =>
      tl.image.nonMaxSuppressionWithScores(boxes, [0.8, 0.9, 0.1], 5, { softNmsSigma: 0.5 }).scores,
    [0.9, 0.8 * exp(-0.81), 0.1],
  ],
  ['rgbToHsv', () => tl.image.rgbToHsv([0, 0.5, 0]), [1 / 3, 1, 0.5]],
  ['hsvToRgb', () => tl.image.hsvToRgb([1 / 3, 1, 0.5]), [0, 0.5, 0]],
  ['adjustContrast', () => tl.image.adjustContrast([[[1.5], [3.5]]], 2), [0.5, 4.5]],
  ['adjustHue', () => tl.image.adjustHue([[[0.5, 0, 0]]], 1 / 3), [0, 0.5, 0]],
  ['adjustSaturation', () => tl.image.adjustSaturation([[[0.5, 0, 0]]], 0), [0.5, 0.5, 0.5]],
])('%s', (_, compute, expected) => expectNumbers(numbersOf(compute()), expected));

test('resizing keeps a constant image exactly', () => {
  const resized = tl.image.resize(tl.fill([3, 5, 3], 255, { dtype: 'uint8' }), [7, 11]);
  expect(resized.shape).toEqual([7, 11, 3]);
  expect(new Set(numbersOf(resized))).toEqual(new Set([255]));
});

test('the sigmoid cross-entropy has its true slope at a logit of zero', () => {
  const logits = tl.tensor([0, 0]);
  const { grads } = tl.valueAndGrads(() => losses.sigmoidCrossEntropy([1, 0], logits), [logits]);
  expectClose(grads[0] as tl.Tensor, tl.tensor([-0.25, 0.25]));
});

test('a network has the same gradients in a graph that knows no shapes', () => {
  const inputs = [wave([3, 6, 6, 2]), wave([3, 3, 2, 4], 1), wave([4], 2)];
  const loss = ([images, filter, bias]: tl.Tensor[]) => {
    const features = tl.relu(tl.biasAdd(tl.conv2d(images, filter, { padding: 'SAME' }), bias));
    const patches = tl.image.extractPatches(tl.image.resize(tl.maxPool(features, 2), [4, 4]), 2);
    const logits = tl.topK(tl.reduceMean(tl.avgPool(patches, 2), { axis: [1, 2] }), 5).values;
    return losses.sparseSoftmaxCrossEntropy([0, 4, 2], tl.layerNormalization(logits));
  };
  const graph = new tl.Graph();
  const fetches = graph.asDefault(() => {
    const xs = inputs.map((_, i) => tl.placeholder('float32', { name: `x${i}` }));
    return tl.gradients([loss(xs)], xs) as tl.Tensor[];
  });
  const feeds = Object.fromEntries(inputs.map((input, i) => [`x${i}:0`, input]));
  const { grads } = tl.valueAndGrads(() => loss(inputs), inputs);
  new tl.Session(graph)
    .run(fetches, feeds)
    .forEach((g, i) => expectClose(g, grads[i] as tl.Tensor));
});

test.each<[string, () => unknown]>([
  ['needs labels of shape [2,1]', () => losses.meanSquaredError([1, 2], [[1], [2]])],
  ['labels[0] = 2 is not in [0, 2)', () => losses.sparseSoftmaxCrossEntropy([2], [[0, 0]])],
  ["'mean', 'sum' or 'none'", () => losses.huber([1], [1], { reduction: 'max' as 'sum' })],
  ['has fewer elements', () => tl.topK([1, 2], 3)],
  [
    'out_backprop must have the shape',
    () => tl.conv2dTranspose(wave([1, 2, 2, 1]), wave([2, 2, 1, 1]), [9, 9]),
  ],
  ['must be positive', () => tl.image.resize(wave([2, 2, 1]), [0, 3])],
  ['has no method', () => tl.image.resize(wave([2, 2, 1]), [3, 3], { method: 'x' as 'area' })],
  ['box_ind[0] = 1', () => tl.image.cropAndResize(wave([1, 2, 2, 1]), [[0, 0, 1, 1]], [1], [2, 2])],
  ['must be in [0, 1]', () => tl.image.nonMaxSuppression(boxes, [1, 2, 3], 2, { iouThreshold: 2 })],
])('refuses with "%s"', (message, compute) => expect(compute).toThrow(invalid(message)));

test('the greatest few of a long row keep their order among ties, after any NaN', () => {
  const values = Array.from({ length: 4000 }, (_, i) => (i === 2700 ? NaN : (i * 37) % 101));
  const { indices } = tl.rawOps.TopKV2({ input: tl.tensor(values, { dtype: 'float32' }), k: 15 });
  const numbers = [...values.keys()]
    .filter((i) => i !== 2700)
    .sort((a, b) => values[b] - values[a]);
  expect([...indices.data()]).toEqual([2700, ...numbers.slice(0, 14)]);
});

test.each([
  [5, 1, 'SAME'],
  [13, 1, 'SAME'],
  [10, 2, 'VALID'],
  [3, 1, 'SAME'],
  [3, 2, 'SAME'],
] as const)('maxima of %i by stride %i, %s, are those of the patches', (size, stride, padding) => {
  const [ksize, strides] = [size, stride].map((n) => [1, n, n, 1]);
  for (const channels of [1, 3, 20]) {
    const shape = [2, 12, 15, channels];
    // Positive, since patches are padded with zeros.
    const values = Float32Array.from({ length: 360 * channels }, (_, i) => ((i * i) % 1009) + 1);
    const images = tl.tensor(values, { shape });
    const pooled = tl.rawOps.MaxPool({ input: images, ksize, strides, padding });
    const rates = [1, 1, 1, 1];
    const patches = tl.rawOps.ExtractImagePatches({
      images,
      ksizes: ksize,
      strides,
      rates,
      padding,
    });
    const maxima = tl.reduceMax(tl.reshape(patches, [-1, size * size, channels]), { axis: 1 });
    expect(pooled.data()).toEqual(maxima.data());
  }
});

test.each(['ArgMax', 'ArgMin'] as const)(
  '%s finds the same places in float32 as in float64',
  (op) => {
    const cycle = [2, NaN, -Infinity, 2, 0, -3, Infinity, 1, -3, NaN, NaN];
    const values = Array.from({ length: 3 * 5 * 2 * 37 }, (_, i) => cycle[(i * i + (i >> 2)) % 11]);
    const input = tl.tensor(values, { shape: [3, 5, 2, 37], dtype: 'float32' });
    for (const dimension of [0, 1, 2, 3]) {
      const wide = tl.rawOps[op]({ input: tl.cast(input, 'float64'), dimension });
      expect(tl.rawOps[op]({ input, dimension }).data()).toEqual(wide.data());
    }
  },
);
