// Slice strings: what they compile to, and that they select what NumPy's notation says.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

beforeAll(() => tl.init());

test('a string compiles to the arguments of stridedSlice', () => {
  expect(tl.parseSlice(' 1:, :-2:-1, ..., newaxis, -1, None, ')).toEqual({
    begin: [1, 0, 0, 0, -1, 0],
    end: [0, -2, 0, 0, 0, 0],
    strides: [1, -1, 1, 1, 1, 1],
    beginMask: 0b10,
    endMask: 0b1,
    ellipsisMask: 0b100,
    newAxisMask: 0b101000,
    shrinkAxisMask: 0b10000,
  });
  const { begin, end, strides, ...masks } = tl.parseSlice('::-1');
  expect(tl.stridedSlice([1, 2, 3], begin, end, strides, masks).array()).toEqual([3, 2, 1]);
});

test('a caller cannot change what a string means', () => {
  expect(() => (tl.parseSlice('1:').begin as number[]).push(2)).toThrow(TypeError);
});

test.each([
  ['1.5', '"1.5" is not an integer'],
  ['0, a:b', '"a" is not an integer'],
  ['[0]', '"[0]" is not an integer'],
  ['1 2', '"1 2" is not an integer'],
  ['0,,1', 'entry 1 is empty'],
  ['1:2:3:4', 'more than two colons'],
  ['::0', 'the step of "::0" is zero'],
  ['..., 0, ...', 'more than one ellipsis'],
  [':99999999999999999999', 'is too large'],
  [':,'.repeat(32), 'more than 31 entries'],
  [[0, 1], 'must be a string'],
])('refuses %j', (text, message) => {
  expect(() => tl.tensor([1, 2]).slice(text as string)).toThrow(message);
});

test('positions and steps may lie beyond int32', () => {
  const x = tl.tensor([1, 2, 3]);
  expect(x.slice('1:4294967296').array()).toEqual([2, 3]);
  expect(x.slice('::4294967297').array()).toEqual([1]);
  expect(x.slice(':-2147483647:-1').array()).toEqual([3, 2, 1]);
  expect(x.withSlice('1:4294967296', 0).array()).toEqual([1, 0, 0]);
  expect(() => x.slice('4294967296')).toThrow('slice index 4294967296 of dimension 0 out of');
});

/** Integers in [low, high], the same in every run. */
function seededIntegers(state: number) {
  return (low: number, high: number) => {
    state = (state * 48271) % 2147483647;
    return low + (state % (high - low + 1));
  };
}

/** The indices that start:stop:step takes from `size`, found by walking rather than by formula. */
function walk(size: number, start: number | '', stop: number | '', step: number) {
  const order = Array.from({ length: size }, (_, i) => (step > 0 ? i : size - 1 - i));
  const isBefore = (i: number, at: number) => (i - (at < 0 ? at + size : at)) * step < 0;
  return order
    .filter((i) => (start === '' || !isBefore(i, start)) && (stop === '' || isBefore(i, stop)))
    .filter((_, n) => n % step === 0);
}

/** A random slice of `shape`: its text, its shape, and the flat positions that it selects. */
function randomSlice(shape: number[], random: ReturnType<typeof seededIntegers>) {
  const entries: string[] = [];
  const sliceShape: number[] = [];
  let positions = [0];
  const ellipsisStart = random(0, shape.length);
  const ellipsisEnd = random(ellipsisStart, shape.length);
  shape.forEach((size, axis) => {
    let picked = walk(size, '', '', 1);
    if (axis >= ellipsisStart && axis < ellipsisEnd) {
      if (axis === ellipsisStart) entries.push('...');
      sliceShape.push(size);
    } else {
      if (random(0, 5) === 0) {
        entries.push('newaxis');
        sliceShape.push(1);
      }
      if (size > 0 && random(0, 4) === 0) {
        const index = random(-size, size - 1);
        entries.push(`${index}`);
        picked = [picked.at(index)!];
      } else {
        const [start, stop] = [0, 1].map(() => (random(0, 2) ? '' : random(-size - 2, size + 2)));
        const step = [1, 1, 1, 2, 2, -1, -1, 3, -2][random(0, 8)];
        entries.push(`${start}:${stop}:${step}`);
        picked = walk(size, start, stop, step);
        sliceShape.push(picked.length);
      }
    }
    positions = positions.flatMap((position) => picked.map((i) => position * size + i));
  });
  return { text: entries.join(', '), sliceShape, positions };
}

const ELEMENTS = {
  uint8: (i: number) => i % 251,
  int16: (i: number) => i % 32749,
  float32: (i: number) => i,
  int64: (i: number) => BigInt(i) << 33n,
  string: (i: number) => `element ${i}`,
};

test.each(Object.keys(ELEMENTS) as (keyof typeof ELEMENTS)[])(
  'random slices of %s agree with a model',
  (dtype) => {
    const random = seededIntegers(dtype.length + 7);
    const elements = (length: number, from: number) =>
      Array.from({ length }, (_, i) => ELEMENTS[dtype](from + i));
    for (let trial = 0; trial < 400; trial++) {
      const rank = random(0, 6);
      const longest = [1, 600, 40, 12, 6, 4, 3][rank];
      const shape = Array.from({ length: rank }, () => (random(0, 30) ? random(1, longest) : 0));
      const { text, sliceShape, positions } = randomSlice(shape, random);
      const about = `[${text}] of [${shape}]`;
      const values = elements(
        shape.reduce((a, b) => a * b, 1),
        0,
      );
      const updates = elements(positions.length, 5000);
      tl.tidy(() => {
        const x = tl.tensor(values, { dtype, shape });
        const slice = x.slice(text);
        expect(slice.shape, about).toEqual(sliceShape);
        expect([...slice.data()], about).toEqual(positions.map((i) => values[i]));

        const replaced = [...values];
        const filled = [...values];
        positions.forEach((position, i) => {
          replaced[position] = updates[i];
          filled[position] = ELEMENTS[dtype](7);
        });
        const update = tl.tensor(updates, { dtype, shape: sliceShape });
        expect([...x.withSlice(text, update).data()], about).toEqual(replaced);
        expect([...x.withSlice(text, ELEMENTS[dtype](7)).data()], about).toEqual(filled);
        expect([...x.data()], about).toEqual(values);
      });
    }
  },
);
