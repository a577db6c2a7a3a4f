// Convolution and pooling: padding, strides, groups, layouts, static shapes and refusals.
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

beforeAll(() => tl.init());

const ONES = [1, 1, 1, 1];
const INT32_MAX = 2 ** 31 - 1;

function filled(shape: number[], value: (index: number) => number, dtype: tl.DType = 'float32') {
  const length = shape.reduce((a, b) => a * b, 1);
  return tl.tensor(
    Array.from({ length }, (_, i) => value(i)),
    { shape, dtype },
  );
}
const counting = (shape: number[], dtype?: tl.DType) => filled(shape, (i) => i + 1, dtype);
const ones = (shape: number[], dtype?: tl.DType) => filled(shape, () => 1, dtype);
const contents = (t: tl.Tensor) => [t.shape, ([t.array()] as unknown[]).flat(Infinity)];

describe('Conv2D', () => {
  const conv = (input: tl.Tensor, filter: tl.Tensor, options = {}) =>
    tl.rawOps.Conv2D({ input, filter, strides: ONES, padding: 'VALID', ...options });

  test.each(['float16', 'float32', 'float64', 'int32'] as const)('convolves %s', (dtype) => {
    const result = conv(counting([1, 3, 3, 1], dtype), counting([2, 2, 1, 1], dtype));
    expect(contents(result)).toEqual([
      [1, 2, 2, 1],
      [37, 47, 67, 77],
    ]);
  });

  test.each([
    [{ padding: 'SAME' }, [3, 5, 7, 9, 5]],
    [{ padding: 'SAME', strides: [1, 1, 2, 1] }, [3, 7, 5]],
    [{ padding: 'SAME', dilations: [1, 1, 2, 1] }, [2, 4, 6, 8, 4]],
    [{ padding: 'EXPLICIT', explicit_paddings: [0, 0, 0, 0, 2, 0, 0, 0] }, [0, 1, 3, 5, 7, 9]],
    [{ strides: [1, 1, INT32_MAX, 1] }, [3]],
  ])('places windows by %j', (options, sums) => {
    const result = conv(counting([1, 1, 5, 1]), ones([1, 2, 1, 1]), options);
    expect(contents(result)).toEqual([[1, 1, sums.length, 1], sums]);
  });

  test('gives each group of outputs its own inputs', () => {
    const result = conv(counting([1, 1, 1, 4]), counting([1, 1, 2, 2]));
    expect(contents(result)).toEqual([
      [1, 1, 1, 2],
      [7, 22],
    ]);
  });

  test('takes and gives channels first', () => {
    const result = conv(counting([1, 2, 1, 3]), counting([1, 1, 2, 2]), { data_format: 'NCHW' });
    expect(contents(result)).toEqual([
      [1, 2, 1, 3],
      [13, 17, 21, 18, 24, 30],
    ]);
  });

  test('agrees with float64 before and after its filter is kept packed', () => {
    const operands = (dtype: tl.DType) =>
      [
        filled([2, 7, 9, 50], (i) => i % 7, dtype),
        filled([3, 3, 50, 11], (i) => i % 5, dtype),
      ] as const;
    const expected = contents(conv(...operands('float64'), { padding: 'SAME' }));
    const floats = operands('float32');
    for (let run = 0; run < 3; run++) {
      expect(contents(conv(...floats, { padding: 'SAME' }))).toEqual(expected);
    }
  });

  test('handles empty inputs and outputs', () => {
    expect(conv(ones([0, 2, 2, 1]), ones([1, 1, 1, 3])).shape).toEqual([0, 2, 2, 3]);
    expect(conv(ones([1, 2, 2, 1]), ones([3, 3, 1, 1])).shape).toEqual([1, 0, 0, 1]);
    expect(contents(conv(ones([1, 1, 1, 0]), ones([1, 1, 1, 2])))).toEqual([
      [1, 1, 1, 2],
      [0, 0],
    ]);
  });

  test.each([
    [[1, 1, 3, 2], {}, '4 channels are not a multiple of the 3'],
    [[1, 1, 2, 3], {}, '3 output channels do not divide into 2 groups'],
    [[5, 1, 4, 1], {}, 'a window of size 5 does not fit the size 2'],
    [[0, 1, 4, 1], {}, 'has an empty window'],
    [[1, 1, 4, 1], { strides: [1, 0, 1, 1] }, '[1,0,1,1]'],
    [[1, 1, 4, 1], { strides: [1, 1, 1, 2] }, 'must be 1 for the channels'],
    [[1, 1, 4, 1], { strides: [1, 1] }, 'must have 4 entries'],
    [
      [1, 1, 4, 1],
      { padding: 'EXPLICIT', explicit_paddings: [0, 0, -1, 0, 0, 0, 0, 0] },
      'negative',
    ],
    [[3, 1, 4, 1], { padding: 'SAME', dilations: [1, INT32_MAX, 1, 1] }, 'too large once padded'],
  ])('refuses a filter %j with %j', (filter, options, message) => {
    expect(() => conv(ones([1, 2, 2, 4]), ones(filter), options)).toThrow(message);
  });
});

test('Conv3D slides along the depth too', () => {
  const [input, filter] = [counting([1, 3, 1, 2, 1]), counting([2, 1, 1, 1, 1])];
  const result = tl.rawOps.Conv3D({ input, filter, strides: [1, ...ONES], padding: 'VALID' });
  expect(contents(result)).toEqual([
    [1, 2, 1, 2, 1],
    [7, 10, 13, 16],
  ]);
});

describe('DepthwiseConv2dNative', () => {
  test('of 3 x 3 agrees with float64 at every width, stride and padding', () => {
    const filter = tl.sub(tl.floorMod(counting([3, 3, 8, 1]), 7), 3);
    const wide = (x: tl.Tensor) => tl.cast(x, 'float64');
    for (let choice = 0; choice < 6 * 2 * 3 * 4; choice++) {
      const [width, strides] = [3 + (choice % 6), 1 + (Math.floor(choice / 6) % 2)];
      const around = [Math.floor(choice / 12) % 3, Math.floor(choice / 36)] as const;
      const options = { strides, padding: [[0, 0], around, around, [0, 0]] as const };
      const x = counting([2, 4, width, 8]);
      expect(tl.depthwiseConv2d(x, filter, options).array(), JSON.stringify(options)).toEqual(
        tl.depthwiseConv2d(wide(x), wide(filter), options).array(),
      );
    }
  });

  const depthwise = (input: tl.Tensor, filter: tl.Tensor, stride = 1) =>
    tl.rawOps.DepthwiseConv2dNative({
      input,
      filter,
      strides: [1, stride, stride, 1],
      padding: 'SAME',
    });

  test("puts a channel's outputs side by side", () => {
    const result = depthwise(counting([1, 1, 1, 2]), counting([1, 1, 2, 2]));
    expect(contents(result)).toEqual([
      [1, 1, 1, 4],
      [1, 2, 6, 8],
    ]);
  });

  test.each([
    [3, 1],
    [3, 2],
    [5, 1],
    [4, 3],
  ])('agrees with float64 at size %i, stride %i', (size, stride) => {
    const run = (dtype: tl.DType) => {
      const filter = filled([size, size, 13, 1], (i) => i % 5, dtype);
      return contents(
        depthwise(
          filled([2, 6, 11, 13], (i) => i % 7, dtype),
          filter,
          stride,
        ),
      );
    };
    expect(run('float32')).toEqual(run('float64'));
  });

  test('refuses a filter for other channels', () => {
    expect(() => depthwise(ones([1, 1, 1, 2]), ones([1, 1, 3, 1]))).toThrow('2 and 3');
  });
});

describe('pooling', () => {
  const window = { ksize: [1, 2, 2, 1], strides: [1, 2, 2, 1], padding: 'SAME' as const };

  test.each(['float32', 'float64', 'int8', 'int32'] as const)(
    'takes maxima of negative %s',
    (dtype) => {
      const input = filled([1, 3, 3, 1], (i) => -i - 1, dtype);
      const expected = [
        [1, 2, 2, 1],
        [-1, -3, -7, -9],
      ];
      expect(contents(tl.rawOps.MaxPool({ input, ...window }))).toEqual(expected);
      expect(contents(tl.rawOps.MaxPoolV2({ input, ...window }))).toEqual(expected);
    },
  );

  test('averages only what is inside the input', () => {
    const result = tl.rawOps.AvgPool({ value: counting([1, 3, 3, 1]), ...window });
    expect(contents(result)).toEqual([
      [1, 2, 2, 1],
      [3, 4.5, 7.5, 9],
    ]);
  });

  test('takes a window far larger than the input', () => {
    const ksize = [1, INT32_MAX, INT32_MAX, 1];
    const result = tl.rawOps.AvgPool({ value: counting([1, 3, 3, 1]), ...window, ksize });
    expect(contents(result)).toEqual([
      [1, 2, 2, 1],
      [5, 5, 5, 5],
    ]);
  });

  test('takes maxima over channels', () => {
    const ksize = [1, 1, 1, 2];
    const result = tl.rawOps.MaxPool({
      input: counting([1, 1, 2, 4]),
      ksize,
      strides: ksize,
      padding: 'VALID',
    });
    expect(contents(result)).toEqual([
      [1, 1, 2, 2],
      [2, 4, 6, 8],
    ]);
  });

  test('pools volumes with channels first', () => {
    const input = counting([1, 2, 2, 1, 2]);
    const options = {
      ksize: [1, 1, 2, 1, 1],
      strides: [1, ...ONES],
      padding: 'VALID' as const,
      data_format: 'NCDHW' as const,
    };
    expect(contents(tl.rawOps.MaxPool3D({ input, ...options }))).toEqual([
      [1, 2, 1, 1, 2],
      [3, 4, 7, 8],
    ]);
    expect(contents(tl.rawOps.AvgPool3D({ input, ...options }))).toEqual([
      [1, 2, 1, 1, 2],
      [2, 3, 6, 7],
    ]);
  });

  test.each([
    [{ ksize: [2, 1, 1, 1] }, 'must be 1 for the batch'],
    [{ ksize: [1, 2, 2, 2] }, 'either channels or pixels'],
    [
      { ksize: [1, 1, 1, 3], strides: [1, 1, 1, 3] },
      '4 channels are not a multiple of the window size 3',
    ],
    [
      { padding: 'EXPLICIT' as const, explicit_paddings: [0, 0, 2, 0, 0, 0, 0, 0] },
      'smaller than the window size 2',
    ],
  ])('refuses %j', (options, message) => {
    expect(() => tl.rawOps.MaxPool({ input: ones([2, 2, 2, 4]), ...window, ...options })).toThrow(
      message,
    );
  });
});

test('windows infer what they can of unknown shapes', () => {
  new tl.Graph().asDefault(() => {
    const unknown = (shape?: (number | null)[]) => tl.placeholder('float32', { shape });
    const input = unknown([null, 9, null, 3]);
    const strides = [1, 2, 2, 1];
    const conv = (filter: tl.Tensor, padding: 'SAME' | 'VALID') =>
      tl.rawOps.Conv2D({ input, filter, strides, padding }).shape;
    expect(conv(unknown([3, 3, null, 8]), 'VALID')).toEqual([null, 4, null, 8]);
    expect(conv(unknown(), 'SAME')).toEqual([null, 5, null, null]);
    expect(conv(unknown(), 'VALID')).toEqual([null, null, null, null]);
    const filter = unknown([1, 1, null, 2]);
    expect(
      tl.rawOps.DepthwiseConv2dNative({ input, filter, strides, padding: 'SAME' }).shape,
    ).toEqual([null, 5, null, 6]);
    const ksize = tl.placeholder('int32', { shape: [4] });
    expect(
      tl.rawOps.MaxPoolV2({ input: unknown([2, 4, 4, 1]), ksize, strides, padding: 'VALID' }).shape,
    ).toEqual([2, null, null, null]);
  });
});
