// Conversions, tables, arithmetic and pooling of 8-bit levels.
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import {
  clamp,
  leastOf,
  levelsOf,
  privateOps,
  roundToEven,
  sizeOf,
  valuesOf,
} from '../support/levels.js';

beforeAll(() => tl.init());

const SIZES = [0, 1, 7, 8, 15, 16, 17, 47, 70001];

describe.each(['int8', 'uint8'] as const)('%s', (dtype) => {
  const least = leastOf(dtype);
  const toLevel = (steps: number, zero: number) =>
    clamp(roundToEven(steps) + zero, least, least + 255);
  const levels = (shape: number[], seed?: number) =>
    tl.tensor(levelsOf(dtype, sizeOf(shape), seed), { dtype, shape });

  test.each(SIZES)('quantizes and dequantizes %i values', (size) => {
    const zero = least + 77;
    const values = Array.from({ length: size }, (_, i) => ((i * 37) % 1400) / 8 - 60);
    const quantized = privateOps._Quantize({
      input: tl.tensor(values),
      T: dtype,
      scale: 0.5,
      zero_point: zero,
    });
    const expected = values.map((value) => toLevel(value * 2, zero));
    expect(valuesOf(quantized).join()).toBe(expected.join());
    const floats = privateOps._Dequantize({ input: quantized, scales: [0.5], zero_points: [zero] });
    expect(valuesOf(floats).join()).toBe(expected.map((level) => (level - zero) / 2).join());
  });

  test('quantizes what is not finite to the ends', () => {
    const input = [Infinity, -Infinity, NaN, 3e38, -3e38];
    const result = privateOps._Quantize({ input, T: dtype, scale: 0.1, zero_point: least + 5 });
    expect(valuesOf(result)).toEqual([255, 0, 0, 255, 0].map((level) => least + level));
  });

  test.each(SIZES)('looks up %i levels', (size) => {
    const [input, table] = [levels([size]), levels([256], 5)];
    const entries = valuesOf(table);
    const expected = valuesOf(input).map((level) => entries[level & 255]);
    expect(valuesOf(privateOps._Int8Lookup({ input, table })).join()).toBe(expected.join());
  });

  describe.each([
    ['Add', tl.add],
    ['Sub', tl.subtract],
    ['Mul', tl.multiply],
  ])('%s', (operation, compute) => {
    test.each([
      [[37], [37]],
      [[], [3]],
      [
        [2, 3, 3, 20],
        [2, 1, 1, 20],
      ],
      [
        [5, 1],
        [4, 1, 7],
      ],
      [[40001], [40001]],
    ])('of %j and %j', (xShape, yShape) => {
      const [x, y] = [levels(xShape), levels(yShape, 2)];
      const real = (each: tl.Tensor, zero: number, scale: number) =>
        tl.multiply(tl.subtract(tl.cast(each, 'float32'), least + zero), scale);
      const exact = compute(real(x, 100, 1 / 32), real(y, 140, 1 / 16));
      const result = privateOps._Int8Binary({
        x,
        y,
        operation,
        x_scale: 1 / 32,
        x_zero_point: least + 100,
        y_scale: 1 / 16,
        y_zero_point: least + 140,
        output_scale: 1 / 8,
        output_zero_point: least + 90,
        output_min: least + 60,
      });
      const expected = valuesOf(exact).map((v) => Math.max(least + 60, toLevel(v * 8, least + 90)));
      expect([result.shape, valuesOf(result).join()]).toEqual([exact.shape, expected.join()]);
    });
  });

  describe.each([3, 16, 35])('pooling of %i channels', (channels) => {
    const zero = least + 30;
    const pool = (input: tl.Tensor, attrs: object) =>
      privateOps._Int8Pool({
        input,
        input_scale: 1,
        input_zero_point: zero,
        output_scale: 1,
        output_zero_point: zero,
        ...attrs,
      });

    test.each([
      ['Max', 'MaxPool'],
      ['Avg', 'AvgPool'],
    ])('takes the %s of what is not padding, with halves away from 0', (operation, op) => {
      const input = levels([2, 7, 6, channels]);
      const window = { ksize: [1, 3, 2, 1], strides: [1, 2, 1, 1], padding: 'SAME' };
      const floats = tl.cast(input, 'float64');
      const exact = privateOps[op]({ [op === 'MaxPool' ? 'input' : 'value']: floats, ...window });
      const result = pool(input, { operation, ...window });
      const expected = valuesOf(exact).map((v) => Math.sign(v) * Math.round(Math.abs(v)) + 0);
      expect([result.shape, valuesOf(result)]).toEqual([exact.shape, expected]);
    });

    test('averages whole images to other levels', () => {
      const input = levels([2, 4, 8, channels]);
      const means = tl.reduceMean(tl.cast(input, 'float32'), { axis: [1, 2] });
      const result = pool(input, { operation: 'Avg', output_scale: 0.5, output_zero_point: least });
      expect(result.shape).toEqual([2, 1, 1, channels]);
      expect(valuesOf(result)).toEqual(valuesOf(means).map((v) => toLevel((v - zero) * 2, least)));
    });
  });
});

test('quantizes to 16 bits', () => {
  const input = [1.25, -1.75, 1e9, -1e9];
  const result = privateOps._Quantize({ input, T: 'int16', scale: 0.5 });
  expect(valuesOf(result)).toEqual([2, -4, 32767, -32768]);
});

describe('_Dequantize', () => {
  const dequantize = (attrs: object) =>
    privateOps._Dequantize({
      input: tl.tensor(
        [
          [1, 2, 3],
          [4, 5, 6],
        ],
        { dtype: 'int8' },
      ),
      ...attrs,
    });

  test('has a scale and a zero point for each index of an axis', () => {
    expect(valuesOf(dequantize({ scales: [1, 2, 3] }))).toEqual([1, 4, 9, 4, 10, 18]);
    const byRow = dequantize({ scales: [1, 2], zero_points: [0, 5], axis: 0 });
    expect(valuesOf(byRow)).toEqual([1, 2, 3, -2, 0, 2]);
  });

  test.each([
    [{ scales: [1, 2] }, 'channels'],
    [{ scales: [] }, 'channels'],
    [{ scales: [1, 2], axis: 2 }, /axis|dimension/i],
    [{ scales: [1], zero_points: [300] }, 'must fit int8'],
  ])('refuses %j', (attrs, text) => {
    expect(() => dequantize(attrs)).toThrow(invalid(text));
  });
});
