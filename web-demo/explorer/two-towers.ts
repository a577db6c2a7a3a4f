// A sample made with the graph API: it scores captions against an image. Its weights are random.

import * as tl from 'tensorloom';

const IMAGE = 64;
const CAPTIONS = 4;
const TOKENS = 32;
const VOCABULARY = 1000;
const WIDTH = 96;
const HEADS = 4;
const BLOCKS = 3;

// Lehmer's generator: the model must be the same each time that it is opened.
let state = 1;
const random = () => (state = (state * 48271) % 0x7fffffff) / 0x7fffffff;

const depthOf = (x: tl.Tensor) => x.shape!.at(-1)!;

function weights(name: string, shape: number[], fanIn: number): tl.Tensor {
  const length = shape.reduce((product, size) => product * size);
  const values = Float32Array.from({ length }, () => (random() - 0.5) * Math.sqrt(12 / fanIn));
  return tl.constant(values, { shape, name });
}

function dense(name: string, x: tl.Tensor, units: number): tl.Tensor {
  return tl.nameScope(name, () => {
    const product = tl.matmul(x, weights('kernel', [depthOf(x), units], depthOf(x)));
    return tl.biasAdd(product, weights('bias', [units], units));
  });
}

function convolution(name: string, x: tl.Tensor, side: number, depth: number, strides = 1) {
  return tl.nameScope(name, () => {
    const filter = weights('filter', [side, side, depthOf(x), depth], side * side * depthOf(x));
    const features = tl.conv2d(x, filter, { strides, padding: 'SAME' });
    return tl.relu(tl.biasAdd(features, weights('bias', [depth], depth)));
  });
}

function inceptionBlock(x: tl.Tensor, depth: number): tl.Tensor {
  const pooled = tl.maxPool(x, 3, { strides: 1, padding: 'SAME' });
  const branches = [
    convolution('conv_1x1', x, 1, depth),
    convolution('conv_3x3', convolution('reduce_3x3', x, 1, depth), 3, depth),
    convolution('conv_5x5', convolution('reduce_5x5', x, 1, depth / 2), 5, depth),
    convolution('project', pooled, 1, depth),
  ];
  return tl.maxPool(tl.concat(branches, 3), 2, { strides: 2, padding: 'SAME' });
}

function attention(x: tl.Tensor): tl.Tensor {
  const swapHeads = (heads: tl.Tensor) => tl.transpose(heads, { perm: [0, 2, 1, 3] });
  const [query, key, value] = ['query', 'key', 'value'].map((name) =>
    swapHeads(tl.reshape(dense(name, x, WIDTH), [CAPTIONS, TOKENS, HEADS, -1])),
  );
  const scores = tl.div(tl.matmul(query, key, { transposeB: true }), Math.sqrt(WIDTH / HEADS));
  const mixed = swapHeads(tl.matmul(tl.softmax(scores), value));
  return dense('output', tl.reshape(mixed, [CAPTIONS, TOKENS, WIDTH]), WIDTH);
}

function transformerBlock(input: tl.Tensor): tl.Tensor {
  const normalize = (x: tl.Tensor) => tl.nameScope('norm', () => tl.layerNormalization(x));
  const feedForward = (x: tl.Tensor) => dense('down', tl.gelu(dense('up', x, 4 * WIDTH)), WIDTH);
  const before = normalize(input);
  const attended = tl.add(
    input,
    tl.nameScope('attention', () => attention(before)),
  );
  const after = normalize(attended);
  return tl.add(
    attended,
    tl.nameScope('feed_forward', () => feedForward(after)),
  );
}

function tower(name: string, x: tl.Tensor, block: (x: tl.Tensor, at: number) => tl.Tensor) {
  for (let at = 1; at <= BLOCKS; at++) x = tl.nameScope(`${name}_block_${at}`, () => block(x, at));
  return tl.nameScope(`${name}_vector`, () => {
    const pooled = tl.reduceMean(x, { axis: x.rank === 4 ? [1, 2] : 1 });
    return tl.l2Normalize(dense('project', pooled, WIDTH), { axis: 1 });
  });
}

function addModel(): void {
  const image = tl.placeholder('float32', { shape: [1, IMAGE, IMAGE, 3], name: 'image' });
  const captions = tl.placeholder('int32', { shape: [CAPTIONS, TOKENS], name: 'captions' });
  const stem = convolution('image_stem', image, 3, 32, 2);
  const embedded = tl.nameScope('text_embedding', () => {
    const words = tl.gather(weights('words', [VOCABULARY, WIDTH], 1), captions);
    return tl.add(words, weights('positions', [TOKENS, WIDTH], WIDTH));
  });
  const imageVector = tower('image', stem, (x, at) => inceptionBlock(x, 16 * at));
  const textVectors = tower('text', embedded, transformerBlock);
  const scores = tl.nameScope('similarity', () =>
    tl.mul(tl.matmul(imageVector, textVectors, { transposeB: true }), 20),
  );
  tl.softmax(scores, { name: 'best_caption' });
}

export function twoTowers(): File {
  using graph = new tl.Graph();
  graph.asDefault(addModel);
  return new File([graph.toGraphDef() as BlobPart], 'two_towers.pb');
}
