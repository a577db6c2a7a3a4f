// Elements that are narrower than a word.
import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { wave } from '../api/support/training.ts';
import { hasGpu } from './support/adapter.mjs';
import { valuesOf } from './support/compare.mjs';

const widened = (x) => tl.cast(x, 'float32');
const halves = (shape, phase) => tl.cast(wave(shape, phase), 'float16');

async function expectSameNumbers(fn, ...inputs) {
  const [actual, expected] = [fn(...inputs.map((x) => x.to('webgpu'))), fn(...inputs)];
  expect([actual.device, actual.dtype]).toEqual(['webgpu', expected.dtype]);
  const wanted = await valuesOf(widened(expected));
  const found = await valuesOf(widened(await actual.toCpu()));
  const wrong = [...wanted.keys()].filter((i) => !Object.is(found[i], wanted[i]));
  expect(wrong.slice(0, 5).map((i) => [i, found[i], wanted[i]])).toEqual([]);
}

describe.skipIf(!hasGpu).each([
  ['four at a time', 0],
  ['one at a time', 1],
])('on the GPU, %s,', (_, extra) => {
  test('every float16 is widened exactly', async () => {
    const bits = new Uint16Array(65536 + extra).map((_, i) => i);
    await expectSameNumbers(
      widened,
      tl.rawOps.Bitcast({ input: tl.tensor(bits), type: 'float16' }),
    );
  });

  test('a float32 is rounded to float16 as on the CPU, at and beside ties', async () => {
    const fractions = [0, 1, 2, 3, 6, 512, 1024, 1536, 2046, 2047].map((each) => each << 12);
    const ties = Array.from({ length: 512 }, (_, top) => fractions.map((low) => (top << 23) | low));
    const bits = Uint32Array.from(ties.flat().flatMap((tie) => [tie - 1, tie, tie + 1])).slice(
      extra,
    );
    await expectSameNumbers((x) => tl.cast(x, 'float16'), tl.tensor(new Float32Array(bits.buffer)));
  });

  test('each float16 term of a tree is rounded', async () => {
    const tree = tl.trace((x, y) => tl.where(tl.less(x, y), tl.add(tl.mul(x, y), 0.3), x));
    await expectSameNumbers(tree, halves([5, 8 + extra], 1), halves([8 + extra], 2));
  });

  test.each(['bool', 'int8', 'uint8', 'int16', 'uint16'])('%s is stored and loaded', (dtype) => {
    const x = tl.round(tl.mul(wave([40 + extra], 1), 300));
    return expectSameNumbers((each) => widened(tl.cast(each, dtype)), x);
  });
});
