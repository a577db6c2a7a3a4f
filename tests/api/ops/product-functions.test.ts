// How matmul and the window functions turn their options into ops.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

beforeAll(() => tl.init());

const flat = (x: tl.Tensor) => [...x.data()];
/** One image, counting up from 1. */
const image = (shape = [1, 4, 4, 1]) => tl.reshape(tl.range(1, 17, { dtype: 'float32' }), shape);
const ones = (shape: number[]) => tl.fill(shape, 1, { dtype: 'float32' });

test('matmul transposes, and broadcasts batches', () => {
  expect(tl.matmul([[1, 2]], [[3, 4]], { transposeB: true }).array()).toEqual([[11]]);
  expect(
    tl
      .matmul(
        [
          [[1], [2]],
          [[3], [4]],
        ],
        [[1], [10]],
        { transposeA: true },
      )
      .array(),
  ).toEqual([[[21]], [[43]]]);
  expect(() => tl.matmul([[1]], [[1]], { transposeA: true, adjointA: true })).toThrow('both');
});

test.each([[[1, 1]], [[1, 1, 1]]])(
  'matmul of complex %j conjugates only adjoints',
  async (shape) => {
    const bytes = (...parts: number[]) => new Uint8Array(new Float32Array(parts).buffer);
    const z = tl.Tensor.fromBytes(bytes(1, 2), { dtype: 'complex64', shape });
    expect(await tl.matmul(z, z, { transposeA: true }).readBytes()).toEqual(bytes(-3, 4));
    expect(await tl.matmul(z, z, { adjointB: true }).readBytes()).toEqual(bytes(5, 0));
  },
);

test('conv2d takes strides, dilations and padding in each form', () => {
  const filter = ones([2, 2, 1, 1]);
  expect(flat(tl.conv2d(image(), filter, { strides: 2 }))).toEqual([14, 22, 46, 54]);
  expect(flat(tl.conv2d(image(), filter, { dilations: 2 }))).toEqual([24, 28, 40, 44]);
  expect(tl.conv2d(image(), filter, { strides: [1, 2], padding: 'SAME' }).shape).toEqual([
    1, 4, 2, 1,
  ]);
  const padding = [
    [0, 0],
    [1, 2],
    [0, 0],
    [0, 0],
  ] as const;
  expect(tl.conv2d(image(), filter, { strides: [1, 1, 3, 1], padding }).shape).toEqual([
    1, 6, 1, 1,
  ]);
});

test('depthwiseConv2d keeps channels apart', () => {
  expect(flat(tl.depthwiseConv2d(image([1, 2, 4, 2]), ones([2, 4, 2, 1])))).toEqual([64, 72]);
});

test('a pooling window moves by its own size unless told otherwise', () => {
  expect(flat(tl.maxPool(image(), 2))).toEqual([6, 8, 14, 16]);
  expect(flat(tl.avgPool(image(), [4, 2], { strides: 1 }))).toEqual([7.5, 8.5, 9.5]);
});

test('sizes follow the data format', () => {
  using graph = new tl.Graph();
  const pooled = graph.asDefault(() =>
    tl.maxPool(image([1, 1, 4, 4]), [2, 4], { dataFormat: 'NCHW' }),
  );
  expect(pooled.shape).toEqual([1, 1, 2, 1]);
});
