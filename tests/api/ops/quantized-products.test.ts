// Integer products and convolutions give exactly the levels of a plain reference, at every tile edge.
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import {
  clamp,
  convolve,
  leastOf,
  levelsOf,
  privateOps,
  roundToEven,
  sizeOf,
  valuesOf,
  windowAttrs,
  type Geometry,
  type LevelType,
} from '../support/levels.js';
import { expectNumbers, waveValues } from '../support/waves.js';

beforeAll(() => tl.init());

const { fround } = Math;
const asProduct = (rows: number, depth: number, columns: number): Geometry => ({
  input: [1, 1, rows, depth],
  weights: [columns, 1, 1, depth],
});
const SAME = [1, 1, 1, 1];

const PRODUCTS = [1, 2, 3, 4, 5, 9].flatMap((rows) =>
  [1, 2, 3, 5, 16, 33, 70].flatMap((depth) =>
    [1, 7, 8, 19].map((columns) => asProduct(rows, depth, columns)),
  ),
);
// Of several blocks, and large enough for threads.
PRODUCTS.push(asProduct(301, 130, 21), asProduct(37, 1100, 130), asProduct(1, 700, 300));

const CONVOLUTIONS: Geometry[] = [
  { input: [2, 9, 11, 3], weights: [10, 3, 3, 3], stride: [2, 2], pads: [0, 1, 0, 1] },
  { input: [1, 20, 19, 17], weights: [9, 3, 3, 17], pads: SAME },
  { input: [1, 7, 8, 1], weights: [4, 5, 2, 1], dilation: [1, 3], pads: [2, 2, 4, 0] },
  { input: [2, 6, 5, 4], weights: [3, 2, 3, 4], dilation: [2, 1], stride: [1, 3] },
  { input: [1, 5, 6, 12], weights: [9, 3, 3, 4], pads: SAME },
  { input: [1, 4, 4, 6], weights: [4, 1, 1, 3] },
  { input: [3, 5, 5, 20], weights: [8, 1, 1, 20], stride: [2, 2] },
  { input: [1, 1, 1, 5], weights: [2, 3, 3, 5], pads: [4, 4, 4, 4] },
  { input: [2, 3, 4, 5], weights: [6, 1, 1, 5] },
];

const DEPTHWISE: Geometry[] = [
  ...[1, 7, 15, 16, 17, 40].map((n) => ({
    input: [2, 5, 7, n],
    weights: [1, 3, 3, n],
    pads: SAME,
  })),
  { input: [1, 30, 31, 48], weights: [1, 3, 3, 48], stride: [2, 2], pads: [0, 1, 0, 1] },
  { input: [1, 9, 9, 18], weights: [1, 5, 5, 18], pads: [2, 2, 2, 2] },
  { input: [1, 11, 9, 3], weights: [1, 2, 3, 9], dilation: [3, 2], stride: [2, 1], pads: SAME },
  { input: [1, 12, 8, 1], weights: [1, 10, 4, 20], stride: [2, 3], pads: [4, 5, 1, 2] },
  { input: [1, 1, 14, 16], weights: [1, 1, 7, 16], stride: [1, 5] },
  { input: [1, 4, 5, 16], weights: [1, 3, 3, 16], stride: [1, 2 ** 30] },
  { input: [1, 2, 2, 16], weights: [1, 1, 1, 16], stride: [9, 9], pads: [3, 3, 3, 0] },
].map((geometry) => ({ ...geometry, depthwise: true }));

interface Kind {
  dtype: LevelType;
  weightZero: number;
  isPerChannel: boolean;
}

function expectLevels(geometry: Geometry, kind: Kind, isProduct: boolean) {
  const { dtype, weightZero, isPerChannel } = kind;
  const least = leastOf(dtype);
  const [inputZero, outputZero, min, max] = [100, 120, 9, 250].map((level) => least + level);
  const x = levelsOf(dtype, sizeOf(geometry.input));
  const w = levelsOf(dtype, sizeOf(geometry.weights), 2);
  const { shape, sums } = convolve(
    geometry,
    x.map((level) => level - inputZero),
    w.map((level) => level - weightZero),
  );
  const outputs = shape[3];
  const bias = levelsOf('int8', outputs, 3).map((level) => level * 31);
  const scale = 0.01 / Math.sqrt(w.length / outputs);
  const scales = Array.from({ length: isPerChannel ? outputs : 1 }, (_, i) =>
    fround(scale * (1 + (i % 5) / 7)),
  );
  const expected = sums.map((sum, i) => {
    const factor = scales[(i % outputs) % scales.length] / 2;
    return clamp(
      roundToEven(fround(fround(sum + bias[i % outputs]) * factor)) + outputZero,
      min,
      max,
    );
  });
  tl.tidy(() => {
    const result = privateOps[isProduct ? '_Int8MatMul' : '_Int8Conv2D']({
      input: tl.tensor(x, { dtype, shape: geometry.input }),
      weights: tl.tensor(w, {
        dtype,
        shape: isProduct ? [outputs, w.length / outputs] : geometry.weights,
      }),
      bias: tl.tensor(bias, { dtype: 'int32' }),
      ...(isProduct ? {} : { ...windowAttrs(geometry), depthwise: geometry.depthwise ?? false }),
      input_scale: 0.5,
      input_zero_point: inputZero,
      weight_scales: scales,
      weight_zero_point: weightZero,
      output_scale: 1,
      output_zero_point: outputZero,
      output_min: min,
      output_max: max,
    });
    expect([result.shape, valuesOf(result).join()], JSON.stringify(geometry)).toEqual([
      shape,
      expected.join(),
    ]);
  });
}

describe.each<Kind>([
  { dtype: 'int8', weightZero: 0, isPerChannel: true },
  { dtype: 'uint8', weightZero: 141, isPerChannel: false },
  { dtype: 'uint8', weightZero: 128, isPerChannel: false },
])('$dtype with weights around $weightZero', (kind) => {
  test('multiplies', () => PRODUCTS.forEach((each) => expectLevels(each, kind, true)));
  test('convolves', () => CONVOLUTIONS.forEach((each) => expectLevels(each, kind, false)));
  test('convolves depthwise', () => DEPTHWISE.forEach((each) => expectLevels(each, kind, false)));
});

describe('_Int8MatMul', () => {
  const multiply = (x: number, w: number, attrs = {}) =>
    privateOps._Int8MatMul({
      input: tl.fill([5, 64], tl.tensor(x, { dtype: 'int8' })),
      weights: tl.fill([2, 64], tl.tensor(w, { dtype: 'int8' })),
      bias: tl.zeros([2], { dtype: 'int32' }),
      input_scale: 1,
      input_zero_point: 0,
      weight_scales: [1],
      output_scale: 16384,
      output_zero_point: 0,
      ...attrs,
    });

  test.each([
    [-128, -128, 64],
    [127, -128, -64],
    [127, 127, 63],
  ])('does not saturate on %i times %i', (x, w, level) => {
    expect(valuesOf(multiply(x, w))).toEqual(Array(10).fill(level));
  });

  test('clamps results far beyond the levels', () => {
    const far = (w: number) => valuesOf(multiply(127, w, { output_scale: 1e-30 }))[0];
    expect([far(127), far(-128)]).toEqual([127, -128]);
  });

  test.each([
    [{ input_scale: 0 }, 'input_scale must be positive'],
    [{ output_scale: NaN }, 'output_scale must be positive'],
    [{ weight_scales: [-1] }, 'weight_scales must be positive'],
    [{ weight_scales: [1, 1, 1] }, 'weight scales'],
    [{ weight_scales: [] }, 'weight scales'],
    [{ input_zero_point: 128 }, 'input_zero_point must fit int8'],
    [{ output_min: 5, output_max: 4 }, 'output_min'],
    [{ bias: [1, 2, 3] }, 'bias'],
  ])('refuses %j', (attrs, text) => {
    expect(() => multiply(1, 1, attrs)).toThrow(invalid(text));
  });
});

describe.each(['Asymmetric', 'Symmetric'])('dynamic range, %s', (range) => {
  /** The values that `row` is rounded to, as multiples of `scale`. */
  function quantize(row: number[]) {
    const least = row.reduce((a, b) => Math.min(a, b), 0);
    const greatest = row.reduce((a, b) => Math.max(a, b), 0);
    const factor = fround(
      range === 'Symmetric' ? 127 / Math.max(-least, greatest) : 255 / fround(greatest - least),
    );
    const zero = range === 'Symmetric' ? 0 : roundToEven(-128 - fround(least * factor));
    const steps = row.map((v) => clamp(roundToEven(fround(v * factor)) + zero, -128, 127) - zero);
    return steps.map((step) => step / factor);
  }

  function expectFloats(geometry: Geometry, isProduct: boolean, attrs = {}) {
    const x = Array.from(waveValues(sizeOf(geometry.input), 1), (v, i) =>
      fround(v + 0.3 + i / 999),
    );
    const w = levelsOf('int8', sizeOf(geometry.weights));
    const length = isProduct ? geometry.input[3] : x.length / geometry.input[0];
    const rows = Array.from({ length: x.length / length }, (_, i) =>
      quantize(x.slice(i * length, (i + 1) * length)),
    );
    const { shape, sums } = convolve(geometry, rows.flat(), w);
    const outputs = shape[3];
    const scales = Array.from({ length: outputs }, (_, i) => fround(0.001 * (1 + (i % 3))));
    const bias = Array.from(waveValues(outputs, 2));
    tl.tidy(() => {
      const weights = tl.tensor(w, {
        dtype: 'int8',
        shape: isProduct ? [outputs, length] : geometry.weights,
      });
      const result = privateOps[isProduct ? '_DynamicRangeMatMul' : '_DynamicRangeConv2D']({
        input: tl.tensor(x, { shape: geometry.input }),
        weights: 'depth_first' in attrs ? tl.transpose(weights) : weights,
        weight_scales: scales,
        bias,
        range,
        activation: 'Relu6',
        ...(isProduct ? attrs : windowAttrs(geometry)),
      });
      expect(result.shape).toEqual(shape);
      const expected = sums.map((sum, i) =>
        clamp(sum * scales[i % outputs] + bias[i % outputs], 0, 6),
      );
      expectNumbers(valuesOf(result), expected, JSON.stringify(geometry));
    });
  }

  test('multiplies', () => PRODUCTS.forEach((each) => expectFloats(each, true)));
  test('takes weights by depth', () =>
    expectFloats(asProduct(6, 21, 11), true, { depth_first: true }));
  test('convolves', () => CONVOLUTIONS.forEach((each) => expectFloats(each, false)));

  test('keeps zeros, tiny values, infinities and NaN to their own rows', () => {
    const result = privateOps._DynamicRangeMatMul({
      input: [
        [0, 0],
        [1e-44, 0],
        [NaN, 1],
        [1, -Infinity],
        [2, 2],
      ],
      weights: tl.tensor([[1, 2]], { dtype: 'int8' }),
      weight_scales: 1,
      bias: [10],
      range,
    });
    expect(valuesOf(result)).toEqual([10, 10, NaN, NaN, expect.closeTo(16, 5)]);
  });
});

test.each([
  ['_DynamicRangeConv2D', 'depthwise', 'b: true'],
  ['_DynamicRangeConv2D', 'data_format', 's: "NCHW"'],
  ['_Int8MatMul', 'depthwise', 'b: true'],
  ['_Int8Pool', 'dilations', 'list { i: [1, 2, 2, 1] }'],
])("a file's %s is refused if it has a %s", (op, name, value) => {
  const ones = (dtype: tl.DType, ...shape: number[]) => tl.ones(shape, { dtype });
  const levels = { input_scale: 1, input_zero_point: 0, output_scale: 1, output_zero_point: 0 };
  const calls: Record<string, () => object> = {
    _DynamicRangeConv2D: () => ({
      input: ones('float32', 1, 2, 2, 2),
      weights: ones('int8', 1, 1, 1, 2),
      weight_scales: 1,
      bias: [0],
      strides: [1, 1, 1, 1],
      padding: 'SAME',
    }),
    _Int8MatMul: () => ({
      input: ones('int8', 2, 2),
      weights: ones('int8', 2, 2),
      bias: ones('int32', 2),
      weight_scales: [1],
      ...levels,
    }),
    _Int8Pool: () => ({ input: ones('int8', 1, 2, 2, 2), operation: 'Max', ...levels }),
  };
  using graph = new tl.Graph();
  graph.asDefault(() => privateOps[op](calls[op]()));
  const text = String(graph).replace(
    `op: "${op}"`,
    `$& attr { key: "${name}" value { ${value} } }`,
  );
  expect(() => tl.Graph.fromGraphDef(text)).toThrow(invalid(`no attr named '${name}'`));
});
