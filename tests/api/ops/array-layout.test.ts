// The ops that move elements, against their definitions, at every element width.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

beforeAll(() => tl.init());

type Index = number[];

function indicesOf(shape: number[]): Index[] {
  return shape.reduce<Index[]>(
    (indices, size) =>
      indices.flatMap((index) => Array.from({ length: size }, (_, i) => [...index, i])),
    [[]],
  );
}

describe.each(['uint8', 'int16', 'float32', 'float64', 'string'] as const)('%s', (dtype) => {
  const encode = (value: number) => (dtype === 'string' ? (value ? `s${value}` : '') : value);
  /** Never zero, so that it differs from padding. */
  const valueAt = (index: Index) => (index.reduce((sum, i) => sum * 37 + i, 0) % 251) + 1;
  const build = (shape: number[], at: (index: Index) => number = valueAt) =>
    tl.tensor(
      indicesOf(shape).map((index) => encode(at(index))),
      { shape, dtype },
    );

  function expectElements(actual: tl.Tensor, shape: number[], at: (index: Index) => number) {
    expect([actual.dtype, actual.shape]).toEqual([dtype, shape]);
    expect(actual.array()).toEqual(build(shape, at).array());
  }

  test.each([
    { shape: [37, 70], perm: [1, 0] },
    { shape: [2, 9, 7, 3], perm: [0, 3, 1, 2] },
    { shape: [2, 3, 9, 7], perm: [0, 2, 3, 1] },
    { shape: [3, 4, 5], perm: [1, 0, 2] },
    { shape: [1, 5, 1], perm: [2, 1, 0] },
    { shape: [2, 0, 3], perm: [2, 0, 1] },
    { shape: [2, 2, 2, 3, 2, 2, 2, 2, 2], perm: [8, 3, 0, 7, 1, 6, 2, 5, 4] },
  ])('transposes $shape by $perm', ({ shape, perm }) => {
    expectElements(
      tl.transpose(build(shape), { perm }),
      perm.map((axis) => shape[axis]),
      (index) => valueAt(shape.map((_, axis) => index[perm.indexOf(axis)])),
    );
  });

  test('reverses', () => {
    expectElements(tl.reverse(build([2, 3, 9]), [0, -1]), [2, 3, 9], ([a, b, c]) =>
      valueAt([1 - a, b, 8 - c]),
    );
  });

  test('slices', () => {
    const x = build([4, 3, 5]);
    expectElements(tl.slice(x, [1, 1, 2], [2, -1, 3]), [2, 2, 3], ([a, b, c]) =>
      valueAt([a + 1, b + 1, c + 2]),
    );
    expectElements(tl.slice(x, [2, 1, 0], [1, 2, 5]), [1, 2, 5], ([, b, c]) =>
      valueAt([2, b + 1, c]),
    );
    expect(tl.slice(x, [4, 3, 5], [-1, 0, 0]).shape).toEqual([0, 0, 0]);
  });

  test('tiles and broadcasts', () => {
    expectElements(tl.tile(build([2, 1, 3]), [2, 5, 3]), [4, 5, 9], ([a, , c]) =>
      valueAt([a % 2, 0, c % 3]),
    );
    expectElements(tl.broadcastTo(build([3, 1]), [2, 3, 7]), [2, 3, 7], ([, b]) => valueAt([b, 0]));
  });

  test.each([0, 9])('pads with %d', (border) => {
    const options = border ? { constantValues: encode(border) } : {};
    expectElements(
      tl.pad(
        build([2, 3, 4]),
        [
          [1, 2],
          [0, 0],
          [5, 1],
        ],
        options,
      ),
      [5, 3, 10],
      ([a, b, c]) => (a >= 1 && a < 3 && c >= 5 && c < 9 ? valueAt([a - 1, b, c - 5]) : border),
    );
    expectElements(
      tl.pad(
        build([2, 0, 3]),
        [
          [1, 0],
          [1, 1],
          [0, 2],
        ],
        options,
      ),
      [3, 2, 5],
      () => border,
    );
  });

  test('fills', () => {
    expectElements(tl.fill([3, 25], encode(7), { dtype }), [3, 25], () => 7);
    expectElements(tl.zerosLike(build([2, 3])), [2, 3], () => 0);
  });

  test.each([0, 1, -1])('splits and concatenates on axis %d', (axis) => {
    const shape = [4, 4, 4];
    const x = build(shape);
    const parts = tl.split(x, [1, 0, -1], { axis });
    const position = (axis + 3) % 3;
    expectElements(
      parts[2],
      shape.map((size, i) => (i === position ? 3 : size)),
      (index) => valueAt(index.map((at, i) => (i === position ? at + 1 : at))),
    );
    expectElements(tl.concat(parts, axis), shape, valueAt);
    expectElements(tl.concat(tl.split(x, 2, { axis }), axis), shape, valueAt);
  });

  test('unstacks and stacks', () => {
    const parts = tl.unstack(build([2, 3, 4]), { axis: 1 });
    expectElements(parts[2], [2, 4], ([a, c]) => valueAt([a, 2, c]));
    expectElements(tl.stack(parts, { axis: -1 }), [2, 4, 3], ([a, c, b]) => valueAt([a, b, c]));
  });

  test('moves depth to space and back, in both formats', () => {
    const x = build([2, 2, 3, 18]);
    const spread = tl.depthToSpace(x, 3);
    expectElements(spread, [2, 6, 9, 2], ([n, y, z, c]) =>
      valueAt([n, Math.floor(y / 3), Math.floor(z / 3), ((y % 3) * 3 + (z % 3)) * 2 + c]),
    );
    expectElements(tl.spaceToDepth(spread, 3), [2, 2, 3, 18], valueAt);

    const first = (images: tl.Tensor) => tl.transpose(images, { perm: [0, 3, 1, 2] });
    const options = { dataFormat: 'NCHW' } as const;
    expect(tl.depthToSpace(first(x), 3, options).array()).toEqual(first(spread).array());
    expect(tl.spaceToDepth(first(spread), 3, options).array()).toEqual(first(x).array());
  });

  test('partitions and stitches', () => {
    const partitions = [2, 0, 2, 2, 0];
    const parts = tl.dynamicPartition(build([5, 3]), partitions, 3);
    expect(parts.map((part) => part.shape)).toEqual([
      [2, 3],
      [0, 3],
      [3, 3],
    ]);
    expectElements(parts[0], [2, 3], ([a, b]) => valueAt([[1, 4][a], b]));
    const positions = tl.dynamicPartition(tl.range(5), partitions, 3);
    expectElements(tl.dynamicStitch(positions, parts), [5, 3], valueAt);
  });

  test('updates rows of a copy', () => {
    const x = build([4, 3]);
    const updated = tl.tensorScatterNdUpdate(
      x,
      [[3], [1]],
      build([2, 3], ([a]) => a + 5),
    );
    expectElements(updated, [4, 3], ([a, b]) => (a === 3 ? 5 : a === 1 ? 6 : valueAt([a, b])));
    expectElements(x, [4, 3], valueAt);
  });
});

test('results own their strings', () => {
  const x = tl.tensor([
    ['a', 'b'],
    ['c', 'd'],
  ]);
  const results = [tl.transpose(x), tl.unstack(x)[1], tl.unique(tl.reshape(x, [-1])).y];
  x.dispose();
  tl.tensor([
    ['w', 'x'],
    ['y', 'z'],
  ]);
  expect(results.map((result) => result.array())).toEqual([
    [
      ['a', 'c'],
      ['b', 'd'],
    ],
    ['c', 'd'],
    ['a', 'b', 'c', 'd'],
  ]);
});

test('a conjugate transpose that moves nothing leaves its input alone', async () => {
  const bytes = (...parts: number[]) => new Uint8Array(new Float32Array(parts).buffer);
  const x = tl.Tensor.fromBytes(bytes(1, 2, 3, 4), { dtype: 'complex64', shape: [1, 2] });
  expect(await tl.transpose(x, { conjugate: true }).readBytes()).toEqual(bytes(1, -2, 3, -4));
  expect(await x.readBytes()).toEqual(bytes(1, 2, 3, 4));
});

test('reshapes, leading slices and leading splits copy nothing', () => {
  const x = tl.fill([64, 64], 1.5);
  const before = tl.memory().numBytes;
  const views = [
    tl.reshape(x, [-1]),
    tl.squeeze(tl.expandDims(x, 1)),
    tl.slice(x, [3, 0], [40, -1]),
    tl.concat([x, tl.slice(x, [0, 0], [64, 0])], 1),
    ...tl.split(x, 2),
  ];
  expect(tl.memory().numBytes - before).toBeLessThan(256);
  expect(views.map((view) => view.size)).toEqual([4096, 4096, 2560, 4096, 2048, 2048]);
});
