// What is random in augmentation. Its arithmetic is in preprocessing-recorded.test.ts.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';

const { input, layers, sequential } = tl.keras;

beforeAll(() => tl.init());

/** Copies of an image whose pixels count up from 0. */
const ramps = (count: number, height: number, width: number, channels = 1) =>
  tl.tile(
    tl.reshape(tl.range(height * width * channels, { dtype: 'float32' }), [
      1,
      height,
      width,
      channels,
    ]),
    [count, 1, 1, 1],
  );

const train = (layer: tl.keras.Layer, x: tl.Tensor) => layer.apply(x, { training: true });
const rowsOf = (y: tl.Tensor) => tl.reshape(y, [y.shape![0]!, -1]).array() as number[][];
const distinct = (y: tl.Tensor) => [...new Set(rowsOf(y).map(String))].sort();

test.each([
  ['horizontal', '1,0,3,2'],
  ['vertical', '2,3,0,1'],
  ['horizontal_and_vertical', '3,2,1,0'],
] as const)('RandomFlip(%s) mirrors some images', (mode, mirrored) => {
  expect(distinct(train(layers.randomFlip(mode, { seed: 1 }), ramps(40, 2, 2)))).toEqual([
    '0,1,2,3',
    mirrored,
  ]);
});

test('RandomCrop takes every part in training, and all of the image at inference', () => {
  const layer = layers.randomCrop(1, 2, { seed: 1 });
  using model = sequential([input({ shape: [2, 3, 1] }), layer]);
  using step = tl.trace((x: tl.Tensor) => train(layer, x));
  const x = ramps(2, 2, 3);
  const parts = new Set(Array.from({ length: 40 }, () => distinct(step(x))).flat());
  expect([...parts].sort()).toEqual(['0,1', '1,2', '3,4', '4,5']);
  expect(model.output.shape).toEqual([null, 1, 2, 1]);
  expect(model.apply(x).array()).toEqual(x.array());
});

test('RandomHeight and RandomWidth stretch one axis', () => {
  expect(train(layers.randomHeight([0.5, 0.5]), ramps(1, 4, 2)).shape).toEqual([1, 6, 2, 1]);
  expect(rowsOf(train(layers.randomWidth([-0.5, -0.5]), ramps(1, 1, 4)))).toEqual([[0.5, 2.5]]);
});

test('RandomShear slants either way', () => {
  const layer = layers.randomShear({
    xFactor: [1, 1],
    fillMode: 'constant',
    fillValue: 9,
    seed: 1,
  });
  expect(distinct(train(layer, ramps(40, 2, 2)))).toEqual(['0,1,3,9', '0,1,9,2']);
});

test('RandomPerspective keeps the first corner, and moves the rest', () => {
  const rows = rowsOf(
    train(layers.randomPerspective({ factor: [1, 1], seed: 1 }), tl.add(ramps(8, 4, 4), 1)),
  );
  for (const row of rows) expect(row[0]).toBeCloseTo(1, 3);
  expect(new Set(rows.map(String)).size).toBe(8);
});

test('RandomErasing covers a rectangle of the area that is asked for', () => {
  const layer = layers.randomErasing({
    factor: [1, 1],
    scale: [0.25, 0.25],
    fillValue: 0,
    seed: 1,
  });
  const kept = tl.reduceSum(train(layer, tl.ones([9, 8, 4, 1])), { axis: [1, 2, 3] });
  expect(kept.array()).toEqual(Array(9).fill(24));
});

test('amounts fill their range, and two in one layer are independent in a graph', () => {
  const shifts = rowsOf(
    train(
      layers.randomBrightness(0.1, { seed: 1 }),
      tl.fill([300, 1, 1, 1], 100, { dtype: 'float32' }),
    ),
  ).flat();
  expect([Math.min(...shifts), Math.max(...shifts)].map((each) => Math.round(each / 5))).toEqual([
    15, 25,
  ]);
  const layer = layers.randomTranslation(0.5, 0.5, {
    interpolation: 'nearest',
    fillMode: 'constant',
    fillValue: 9,
    seed: 1,
  });
  using step = tl.trace((x: tl.Tensor) => train(layer, x));
  expect(distinct(step(ramps(200, 2, 2)))).toHaveLength(9);
});

test('a seed makes the sequence repeatable', () => {
  const x = ramps(2, 4, 4, 3);
  const sequence = () => {
    tl.random.setSeed(3);
    const layer = layers.randAugment({ seed: 5 });
    return [0, 1, 2].map(() => String(train(layer, x).array()));
  };
  const first = sequence();
  expect(sequence()).toEqual(first);
  expect(new Set(first).size).toBe(3);
  tl.random.setSeed(null);
});

test('the gradient passes through to the pixels', () => {
  const layer = layers.pipeline([
    layers.randomFlip(),
    layers.rescaling(3),
    layers.centerCrop(2, 2),
  ]);
  const x = ramps(1, 2, 4);
  using tape = new tl.GradientTape();
  const sum = tape.record(() => (tape.watch(x), tl.reduceSum(train(layer, x))));
  expect(rowsOf(tape.gradient(sum, x) as tl.Tensor)).toEqual([[0, 3, 3, 0, 0, 3, 3, 0]]);
});

test.each(['augMix', 'cutMix', 'mixUp', 'randomElasticTransform'] as const)(
  '%s refuses training by name',
  (name) => {
    const layer = layers[name]();
    expect(() => train(layer, ramps(2, 2, 2))).toThrow(
      refusal('UNIMPLEMENTED', `${layer.className} is not supported in training`),
    );
  },
);

test('bad settings and inputs are refused', () => {
  expect(() => layers.randomZoom(3)).toThrow(invalid('heightFactor must be in [-1, 1]'));
  expect(() => layers.randomHue('much' as never)).toThrow(invalid('factor must be two numbers'));
  expect(() => layers.resizing(0, 2).apply(ramps(1, 2, 2))).toThrow(invalid('height must be'));
  expect(() => layers.resizing(2, 2).apply(tl.ones([2, 2]))).toThrow(invalid('needs an image'));
  expect(() => layers.randomFlip().apply({ images: ramps(1, 2, 2) })).toThrow(
    invalid('images alone'),
  );
});
