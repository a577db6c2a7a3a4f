import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { Dice } from '../api/support/random-graph.js';
import { hasGpu } from './support/adapter.mjs';
import { expectSameValues, onGpu, valuesOf } from './support/compare.mjs';
import { expectSameOnGpu } from './support/random-cases.mjs';

const ALIGNMENTS = [{}, { align_corners: true }, { half_pixel_centers: true }];

const randomShape = (dice) => [
  dice.between(1, 2),
  dice.between(1, 14),
  dice.between(1, 14),
  dice.pick([1, 3, 4, 8]),
];
const randomSize = (dice) => dice.list(2, () => dice.between(1, 23));

/** Small values, so that a sum of them loses no more than the tolerance allows. */
function randomImages(dice, shape, round) {
  const dtype = ['float32', 'uint8', 'float16', 'int32'][round % 4];
  return dtype.startsWith('float')
    ? dice.operand(shape, undefined, dtype)
    : dice.operand(shape, () => dice.below(9), dtype);
}

describe.skipIf(!hasGpu)('resizing on the GPU gives what the CPU gives', () => {
  test.each(['ResizeBilinear', 'ResizeBicubic', 'ResizeArea'])('%s', async (op) => {
    await expectSameOnGpu(6, (dice, round) => {
      const shape = randomShape(dice);
      const size = round === 5 ? shape.slice(1, 3) : randomSize(dice);
      const alignment = ALIGNMENTS[round % (op === 'ResizeArea' ? 2 : 3)];
      return [op, { images: randomImages(dice, shape, round), size, ...alignment }];
    });
  });

  test('ResizeNearestNeighbor, of any dtype', async () => {
    await expectSameOnGpu(9, (dice, round) => {
      const dtype = dice.pick(['float32', 'uint8', 'int16', 'int64', 'float64', 'float16']);
      const images = dice.counts(randomShape(dice), dtype);
      return [
        'ResizeNearestNeighbor',
        { images, size: randomSize(dice), ...ALIGNMENTS[round % 3] },
      ];
    });
  });

  test.each(['ResizeBilinear', 'ResizeBicubic', 'ResizeNearestNeighbor'])('%sGrad', async (op) => {
    await expectSameOnGpu(3, (dice, round) => {
      const shape = randomShape(dice);
      const grads = dice.operand(
        [shape[0], ...randomSize(dice), shape[3]],
        () => dice.between(-64, 64) / 128,
      );
      const original =
        op === 'ResizeNearestNeighbor'
          ? { size: shape.slice(1, 3) }
          : { original_image: dice.operand(shape) };
      return [`${op}Grad`, { grads, ...original, ...ALIGNMENTS[round % 3] }];
    });
  });

  test('the gradient of an infinity is NaN where a weight is 0', async () => {
    const gradient = tl.rawOps.ResizeBilinearGrad({
      grads: onGpu([Infinity, 1], { shape: [1, 1, 2, 1] }),
      original_image: tl.zeros([1, 1, 2, 1]),
    });
    expect(await valuesOf(gradient)).toEqual([NaN, 1]);
  });

  test('ScaleAndTranslate, with every curve', async () => {
    const curves = 'lanczos1 lanczos3 lanczos5 gaussian box triangle keyscubic mitchellcubic';
    await expectSameOnGpu(8, (dice, round) => {
      const [shape, size] = [randomShape(dice), randomSize(dice)];
      return [
        'ScaleAndTranslate',
        {
          images: randomImages(dice, shape, round),
          size,
          scale: size.map((length, i) => length / shape[i + 1]),
          translation: dice.list(2, () => dice.pick([0, 0, 1, -0.75])),
          kernel_type: curves.split(' ')[round % 8],
          antialias: dice.below(3) > 0,
        },
      ];
    });
  });

  test('a convolution with a mirror pad, and a resize before that', async () => {
    await expectSameOnGpu(4, (dice, round) => {
      const eighths = () => dice.between(-8, 8) / 8;
      const dtype = round % 4 === 2 ? 'float16' : 'float32';
      const operands = {
        input: dice.operand([2, 4, 5, 3], eighths, dtype),
        paddings: [[0, 0], ...dice.list(2, () => [dice.below(3), dice.below(3)]), [0, 0]],
        filter: dice.operand([3, 2, 3, 4], eighths, dtype),
        mode: round % 4 < 2 ? 'REFLECT' : 'SYMMETRIC',
        strides: [1, 1, 2, 1],
        padding: dice.pick(['SAME', 'VALID']),
      };
      return round % 2
        ? [
            'FusedResizeAndPadConv2D',
            { ...operands, size: [7, 3], resize_align_corners: round > 1 },
          ]
        : ['FusedPadConv2D', operands];
    });
  });

  test('CropAndResize, with boxes that end on an edge or beyond it', async () => {
    await expectSameOnGpu(8, (dice, round) => {
      const shape = randomShape(dice);
      const edge = () =>
        dice.pick([0, 1, 1, 0.5, dice.between(-2, 12) / 10, dice.below(999) / 999]);
      return [
        'CropAndResize',
        {
          image: randomImages(dice, shape, round),
          boxes: dice.list(12, () => dice.list(4, edge)),
          box_ind: dice.list(12, () => dice.below(shape[0])),
          crop_size: round === 7 ? [1, 1] : randomSize(dice),
          method: round % 3 ? 'bilinear' : 'nearest',
          extrapolation_value: -7,
        },
      ];
    });
  });

  test('CropAndResize refuses bad boxes', () => {
    const image = onGpu([1], { shape: [1, 1, 1, 1] });
    const crop = (box, index) => () =>
      tl.rawOps.CropAndResize({ image, boxes: [box], box_ind: [index], crop_size: [1, 1] });
    expect(crop([0, 0, 1, 1], 1)).toThrow('box_ind[0] = 1 is not in [0, 1)');
    expect(crop([0, NaN, 1, 1], 0)).toThrow('Box 0 is not finite');
  });
});

test.skipIf(!hasGpu)(
  'a session follows its images, boxes and borders from run to run',
  async () => {
    const graph = new tl.Graph();
    const y = graph.asDefault(() => {
      const [x, boxes, constant_values] = ['x', 'boxes', 'border'].map((name) =>
        tl.placeholder('float32', { name }),
      );
      const paddings = [0, 1, 1, 0].map((size) => [size, size]);
      const input = tl.rawOps.PadV2({ input: x, paddings, constant_values });
      const ksize = [1, 2, 2, 1];
      const images = tl.rawOps.MaxPool({ input, ksize, strides: ksize, padding: 'SAME' });
      const image = tl.rawOps.ResizeNearestNeighbor({ images, size: [5, 5] });
      return tl.rawOps.CropAndResize({ image, boxes, box_ind: [0], crop_size: [3, 3] });
    });
    const [onCpu, session] = ['cpu', 'webgpu'].map((device) => new tl.Session(graph, { device }));
    const dice = new Dice(1);
    const feeds = { x: dice.tensor([1, 4, 4, 4]), boxes: [[0, 0, 1, 1]], border: 1 };
    for (const change of [
      {},
      {},
      { x: dice.tensor([1, 4, 4, 4]) },
      { border: 2 },
      { boxes: [[0, 0.5, 1, 1]] },
    ]) {
      Object.assign(feeds, change);
      await expectSameValues(await session.runAsync(y, feeds), onCpu.run(y, feeds));
    }
  },
);
