// The faster ways to convolve in float32, each against the plain loops of float64.
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { Dice } from '../support/random-graph.js';

beforeAll(() => tl.init());

const dice = new Dice(1);
const SAME = { padding: 'SAME' } as const;

/** Values between -1 and 1, or what `change` makes of each. */
function noise(shape: number[], change = (value: number, _index: number) => value) {
  const values = new Float32Array(shape.reduce((a, b) => a * b));
  return tl.tensor(
    values.map((_, i) => change(dice.below(2e6) / 1e6 - 1, i)),
    { shape },
  );
}

type Operation = (...operands: tl.Tensor[]) => tl.Tensor;

/** The first element that is further from float64's than sums which cancel at that scale explain. */
function firstMiss(operation: Operation, operands: tl.Tensor[], scale?: number) {
  const actual = operation(...operands).data() as Float32Array;
  const exact = operation(...operands.map((x) => tl.cast(x, 'float64'))).data() as Float64Array;
  expect(actual.length).toBe(exact.length);
  const slack = 1e-6 * (scale ?? exact.reduce((most, x) => Math.max(most, Math.abs(x)), 0));
  const at = exact.findIndex(
    (x, i) => !Object.is(actual[i], x) && !(Math.abs(actual[i]! - x) <= slack + 1e-5 * Math.abs(x)),
  );
  return at < 0 ? undefined : `element ${at} is ${actual[at]}, not ${exact[at]}`;
}

describe("Winograd's algorithm", () => {
  /** Only a transformed filter is kept at its first use. */
  function expectTransformed(operation: Operation, operands: tl.Tensor[]) {
    const before = tl.memory().preparedBytes;
    const first = operation(...operands).data();
    const about = operands.map(({ shape }) => shape.join('x')).join(' by ');
    expect(tl.memory().preparedBytes, about).toBeGreaterThan(before);
    expect(
      Buffer.from(operation(...operands).data().buffer).equals(Buffer.from(first.buffer)),
    ).toBe(true);
    expect(firstMiss(operation, operands), about).toBeUndefined();
  }
  const same: Operation = (x, filter) => tl.conv2d(x, filter, SAME);

  test('is right at every edge of a tile, a panel and a vector', () => {
    for (let i = 0; i < 16; i++) {
      const [height, width, inputs, outputs] = [9 + (i % 2), 11 + (i >> 1), 32 + (i % 5), 25 + i];
      const shapes = [
        [1 + (i % 3), height, width, inputs],
        [3, 3, inputs, outputs],
      ];
      tl.tidy(() =>
        expectTransformed(
          same,
          shapes.map((shape) => noise(shape)),
        ),
      );
    }
  });

  test.each([
    ['several blocks of columns and of depth', [1, 7, 7, 170], [3, 3, 170, 133]],
    ['rows longer than a span', [1, 4, 131, 24], [3, 3, 24, 24]],
    ['many tiny images', [37, 2, 2, 48], [3, 3, 48, 48]],
    ['5 x 5', [3, 11, 14, 19], [5, 5, 19, 23]],
    ['7 x 7', [2, 12, 16, 9], [7, 7, 9, 17]],
    ['2 x 4', [2, 9, 19, 32], [2, 4, 32, 32]],
    ['3 x 39', [2, 6, 101, 6], [3, 39, 6, 8]],
    ['a sequence', [2, 1, 75, 40], [1, 9, 40, 40]],
    ['a sequence one pixel wide', [2, 77, 1, 64], [5, 1, 64, 48]],
  ])('takes %s', (_, input, filter) => {
    tl.tidy(() => expectTransformed(same, [noise(input), noise(filter)]));
  });

  test.each([
    [0, 0],
    [0, 2],
    [9, 41],
  ])('takes padding of %i and %i', (before, after) => {
    const padding = [
      [0, 0],
      [before, 1],
      [after, before],
      [0, 0],
    ] as const;
    const padded: Operation = (x, filter) => tl.conv2d(x, filter, { padding });
    expectTransformed(padded, [noise([2, 10, 13, 32]), noise([3, 3, 32, 32])]);
    const back: Operation = (filter, y) => tl.conv2dTranspose(y, filter, [10, 13], { padding });
    const upstream = noise([2, 9 + before, 11 + before + after, 24]);
    expect(firstMiss(back, [noise([3, 3, 32, 24]), upstream])).toBeUndefined();
  });

  test('applies a bias, a residual and an activation', () => {
    const block = tl.trace((x: tl.Tensor, filter: tl.Tensor, bias: tl.Tensor) =>
      tl.relu(tl.add(tl.add(tl.conv2d(x, filter, SAME), bias), tl.negative(x))),
    );
    expectTransformed(block, [noise([2, 13, 15, 70]), noise([3, 3, 70, 70]), noise([70])]);
  });

  const [INPUT, FILTER] = [
    [1, 12, 12, 32],
    [3, 3, 32, 32],
  ];
  const MIDDLE = (5 * 12 + 6) * 32 + 7;

  test.each([NaN, Infinity, -Infinity, 1e9, 1e5])('keeps %d in its own windows', (odd) => {
    const x = noise(INPUT, (value, i) => (i === MIDDLE ? odd : value));
    expect(firstMiss(same, [x, noise(FILTER)], 20)).toBeUndefined();
  });

  test.each([0, 1])('keeps values of %d beside a mask', (size) => {
    const x = noise(INPUT, (value, i) => (i % (12 * 32) >= 3 * 32 ? -1e9 : size * value));
    const filter = noise(FILTER, Math.abs);
    expect(firstMiss(same, [x, filter], 100)).toBeUndefined();
  });

  test.each([Infinity, 1e9])('keeps a weight of %d to its own tap', (odd) => {
    const filter = noise(FILTER, (value, i) => (i === 4 * 32 * 32 ? odd : value));
    const x = noise(INPUT, (value, i) => (i % 64 === 0 ? 0 : value));
    expect(firstMiss(same, [x, filter], 20)).toBeUndefined();
  });

  test('leaves sums of whole numbers exact', () => {
    const whole = (value: number) => Math.round(9 * value);
    expect(firstMiss(same, [noise(INPUT, whole), noise(FILTER, whole)], 0)).toBeUndefined();
  });

  test('follows a variable, and lets go of what it made', () => {
    const before = tl.memory().preparedBytes;
    tl.tidy(() => {
      const filter = tl.variable(noise(FILTER));
      const x = noise(INPUT);
      tl.conv2d(x, filter, SAME);
      const next = noise(FILTER);
      filter.assignAdd(tl.sub(next, filter));
      const difference = tl.sub(tl.conv2d(x, filter, SAME), tl.conv2d(x, next, SAME));
      expect(tl.reduceMax(tl.abs(difference)).array()).toBeLessThan(1e-4);
      filter.dispose();
    });
    expect(tl.memory().preparedBytes).toBeLessThanOrEqual(before);
  });
});

test('few outputs are right for runs of every length, with an epilogue', () => {
  const layer = tl.trace((x: tl.Tensor, filter: tl.Tensor, bias: tl.Tensor) =>
    tl.relu(tl.add(tl.conv2d(x, filter, SAME), bias)),
  );
  for (let i = 0; i < 24; i++) {
    const [outputs, inputs, groups] = [1 + (i % 4), 3 + 3 * i, i % 5 === 4 ? 2 : 1];
    const shapes = [
      [2, 3, 5 + i, inputs * groups],
      [3, 3, inputs, outputs * groups],
      [outputs * groups],
    ];
    expect(
      tl.tidy(() =>
        firstMiss(
          layer,
          shapes.map((shape) => noise(shape)),
        ),
      ),
      `${i}`,
    ).toBeUndefined();
  }
});

test('few channels are right beside the padding of images and volumes', () => {
  for (let i = 0; i < 36; i++) {
    const [inputs, taps, strides] = [1 + (i % 3), 2 + (i % 4), 1 + Math.floor(i / 12)];
    const options = { ...SAME, strides, dilations: strides === 1 && i % 5 === 0 ? 2 : 1 };
    const operands = [noise([2, 7, 9 + i, inputs]), noise([taps, taps, inputs, 1 + i])];
    expect(
      firstMiss((x, w) => tl.conv2d(x, w, options), operands),
      `${i}`,
    ).toBeUndefined();
  }
  const volume: Operation = (input, filter) =>
    tl.rawOps.Conv3D({ input, filter, strides: [1, 1, 2, 1, 1], ...SAME });
  expect(firstMiss(volume, [noise([2, 5, 6, 7, 2]), noise([3, 3, 3, 2, 9])])).toBeUndefined();
});

test('a window as wide as its image slides down it', () => {
  const operands = [noise([2, 20, 6, 2]), noise([3, 6, 2, 5])];
  const valid: Operation = (x, filter) => tl.conv2d(x, filter, { padding: 'VALID', strides: 2 });
  expect(firstMiss(valid, operands)).toBeUndefined();
});
