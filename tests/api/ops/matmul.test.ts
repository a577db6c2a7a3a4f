// MatMul and BatchMatMul: transposes, broadcasting, dtypes, static shapes and reused weights.
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

beforeAll(() => tl.init());

type Matrix = number[][];

const matrix = (rows: number, columns: number, seed = 0): Matrix =>
  Array.from({ length: rows }, (_, i) =>
    Array.from({ length: columns }, (_, j) => ((i * 7 + j * j * 3 + seed) % 5) + 1),
  );
const transpose = (m: Matrix): Matrix => m[0].map((_, j) => m.map((row) => row[j]));
const product = (a: Matrix, b: Matrix): Matrix =>
  a.map((row) => transpose(b).map((column) => row.reduce((sum, x, k) => sum + x * column[k], 0)));

describe('MatMul', () => {
  test.each([
    [1, 9, 21],
    [21, 9, 1],
    [2, 3, 4],
    [13, 7, 11],
    [17, 401, 22],
  ])('multiplies %i x %i by %i columns in every transpose form', (rows, depth, columns) => {
    const [a, b] = [matrix(rows, depth), matrix(depth, columns, 1)];
    for (const dtype of ['float32', 'float64', 'int32'] as const) {
      for (const transpose_a of [false, true]) {
        for (const transpose_b of [false, true]) {
          const result = tl.rawOps.MatMul({
            a: tl.tensor(transpose_a ? transpose(a) : a, { dtype }),
            b: tl.tensor(transpose_b ? transpose(b) : b, { dtype }),
            transpose_a,
            transpose_b,
          });
          expect(result.array()).toEqual(product(a, b));
        }
      }
    }
  });

  test('sums float16 in float32', () => {
    const ones = tl.tensor([new Array<number>(3000).fill(1)], { dtype: 'float16' });
    expect(tl.rawOps.MatMul({ a: ones, b: ones, transpose_b: true }).array()).toEqual([[3000]]);
  });

  test('keeps int64 exact and wraps int32', () => {
    const big = tl.tensor([[2n ** 31n + 1n]]);
    expect(tl.rawOps.MatMul({ a: big, b: big }).array()).toEqual([[(2n ** 31n + 1n) ** 2n]]);
    const wide = tl.tensor([[2 ** 16 + 1]], { dtype: 'int32' });
    expect(tl.rawOps.MatMul({ a: wide, b: wide }).array()).toEqual([[2 ** 17 + 1]]);
  });

  test('gives zeros when the depth is zero', () => {
    const [a, b] = [tl.tensor([], { shape: [1, 0] }), tl.tensor([], { shape: [0, 2] })];
    expect(tl.rawOps.MatMul({ a, b }).array()).toEqual([[0, 0]]);
  });

  test('names both shapes when they do not fit', () => {
    const [a, b] = [tl.tensor(matrix(2, 3)), tl.tensor(matrix(4, 5))];
    expect(() => tl.rawOps.MatMul({ a, b })).toThrow('[2,3] has 3 columns, but [4,5] has 4 rows');
    expect(() => tl.rawOps.MatMul({ a: tl.tensor([1]), b })).toThrow(/rank 2/);
  });

  test('is right when weights are reused, either way round', () => {
    const [x, weights] = [matrix(9, 12), matrix(12, 12, 1)];
    const [a, b] = [tl.tensor(x), tl.tensor(weights)];
    for (const transpose_b of [false, false, false, true, true, true, false]) {
      const expected = product(x, transpose_b ? transpose(weights) : weights);
      expect(tl.rawOps.MatMul({ a, b, transpose_b }).array()).toEqual(expected);
    }
  });

  test('does not confuse two views of one buffer', () => {
    const [x, weights] = [matrix(9, 12), matrix(24, 12, 1)];
    const [a, both] = [tl.tensor(x), tl.tensor(weights)];
    for (const first of [0, 0, 12, 12, 0]) {
      const b = tl.rawOps.StridedSlice({
        input: both,
        begin: [first],
        end: [first + 12],
        strides: [1],
      });
      const expected = product(x, weights.slice(first, first + 12));
      expect(tl.rawOps.MatMul({ a, b }).array()).toEqual(expected);
    }
  });
});

describe('BatchMatMul', () => {
  const lefts = [matrix(5, 9), matrix(5, 9, 1)];
  const rights = [matrix(9, 10, 2), matrix(9, 10, 3), matrix(9, 10, 4)];

  test('broadcasts batch dimensions from both sides', () => {
    const x = tl.tensor(lefts.map((m) => [m]));
    expect(tl.rawOps.BatchMatMulV2({ x, y: tl.tensor(rights) }).array()).toEqual(
      lefts.map((a) => rights.map((b) => product(a, b))),
    );
  });

  test.each([false, true])('multiplies a stack by one matrix, with adj_x %s', (adj_x) => {
    const x = tl.tensor(adj_x ? lefts.map(transpose) : lefts);
    expect(tl.rawOps.BatchMatMulV2({ x, y: tl.tensor(rights[0]), adj_x }).array()).toEqual(
      lefts.map((a) => product(a, rights[0])),
    );
  });

  test('does not broadcast in its first version', () => {
    const [x, y] = [tl.tensor([lefts[0]]), tl.tensor(rights)];
    expect(() => tl.rawOps.BatchMatMul({ x, y })).toThrow(/\[1\] and \[3\]/);
  });

  test('conjugates an adjoint, where MatMul only transposes', () => {
    const parts = new Uint8Array(new Float32Array([3, 4]).buffer);
    const z = tl.Tensor.fromBytes(parts, { dtype: 'complex64', shape: [1, 1] });
    expect([...tl.rawOps.BatchMatMulV2({ x: z, y: z, adj_x: true }).data()]).toEqual([25, 0]);
    expect([...tl.rawOps.MatMul({ a: z, b: z, transpose_a: true }).data()]).toEqual([-7, 24]);
  });

  test('sums 8-bit operands in the output type', () => {
    const x = tl.tensor([[-100, -100]], { dtype: 'int8' });
    const y = tl.tensor([[200], [200]], { dtype: 'uint8' });
    expect(tl.rawOps.BatchMatMulV3({ x, y, Tout: 'int32' }).array()).toEqual([[-40000]]);
  });
});

test('products infer what they can of unknown shapes', () => {
  new tl.Graph().asDefault(() => {
    const input = (shape?: (number | null)[]) => tl.placeholder('float32', { shape });
    expect(tl.rawOps.MatMul({ a: input(), b: input([null, 4]) }).shape).toEqual([null, 4]);
    const x = input([null, 1, 2, null]);
    expect(tl.rawOps.BatchMatMulV2({ x, y: input([5, 3, 4]) }).shape).toEqual([null, 5, 2, 4]);
    expect(tl.rawOps.BatchMatMulV2({ x, y: input() }).shape).toBeNull();
  });
});
