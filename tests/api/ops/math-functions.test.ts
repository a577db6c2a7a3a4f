// The JavaScript functions for special values, complex numbers, scans, counts, einsum and linalg.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';

beforeAll(() => tl.init());

const near = (value: unknown): unknown =>
  Array.isArray(value) ? value.map(near) : expect.closeTo(value as number, 5);
const square = [
  [4, 2],
  [2, 3],
];
const triangle = [
  [2, 9],
  [1, 1],
];
const cube = [
  [
    [1, 2],
    [3, 4],
  ],
  [
    [5, 6],
    [7, 8],
  ],
];
const z = () => tl.complex([3, 0], 4);
const wave = [1, 2, 3, 4, 5];

const examples: [() => tl.Tensor, unknown][] = [
  [() => tl.atan2([1, 0], [0, -1]), [Math.PI / 2, Math.PI]],
  [() => tl.lgamma(5), Math.log(24)],
  [() => tl.digamma(1), -0.5772157],
  [() => tl.polygamma(1, 1), Math.PI ** 2 / 6],
  [() => tl.zeta(2, 1), Math.PI ** 2 / 6],
  // Far below zero, this tends to the sum over all half-integers.
  [() => tl.zeta(tl.tensor(2, { dtype: 'float64' }), -1e15 + 0.5), Math.PI ** 2],
  [() => tl.igamma(1, 2), 1 - Math.exp(-2)],
  [() => tl.igammac(1, 2), Math.exp(-2)],
  [() => tl.betainc(2, 1, 0.5), 0.25],
  [() => tl.erfinv(tl.erf(0.5)), 0.5],
  [() => tl.ndtri(0.975), 1.959964],
  [() => tl.abs(z()), [5, 4]],
  [() => tl.real(z()), [3, 0]],
  [() => tl.imag(tl.conj(z())), [-4, -4]],
  [() => tl.angle(z()), [Math.atan2(4, 3), Math.PI / 2]],
  [() => tl.angle([-2, 2]), [Math.PI, 0]],
  [() => tl.imag([1, 2]), [0, 0]],
  [() => tl.real(tl.conj([1, 2])), [1, 2]],
  [() => tl.bitwise.bitwiseAnd([12], 10), [8]],
  [() => tl.bitwise.bitwiseOr([12], 10), [14]],
  [() => tl.bitwise.bitwiseXor([12], 10), [6]],
  [() => tl.bitwise.invert(5), -6],
  [() => tl.bitwise.leftShift(3, 2), 12],
  [() => tl.bitwise.rightShift(-8, 1), -4],
  [() => tl.cumsum([1, 2, 3], { exclusive: true, reverse: true }), [5, 3, 0]],
  [
    () => tl.cumprod(square, { axis: -1 }),
    [
      [4, 8],
      [2, 6],
    ],
  ],
  [() => tl.cumulativeLogSumExp([0, 0]), [0, Math.LN2]],
  [
    () =>
      tl.reduceLogSumExp(
        [
          [-200, -200],
          [0, 100],
        ],
        { axis: 1 },
      ),
    [Math.fround(-200 + Math.LN2), 100],
  ],
  [() => tl.reduceLogSumExp([0, 0], { keepDims: true }), [Math.LN2]],
  [() => tl.reduceVariance(square, { axis: 0 }), [1, 0.25]],
  [() => tl.reduceStd(z()), 1.5],
  [() => tl.bincount([1, 1, 3]), [0, 2, 0, 1]],
  [() => tl.bincount([], { minLength: 2 }), [0, 0]],
  [() => tl.bincount([[1, 1, 3]], { weights: [[0.5, 2, 4]], maxLength: 2 }), [0, 2.5]],
  [() => tl.bincount([1, 1], { binaryOutput: true }), [0, 1]],
  [() => tl.histogramFixedWidth([-1, 0.5, 1.5, 9], [0, 3], { nbins: 3 }), [2, 1, 1]],
  [() => tl.searchSorted([10, 20, 30], [20, 35], { side: 'right' }), [2, 3]],
  [
    () =>
      tl.searchSorted(cube, [
        [[2], [9]],
        [[0], [8]],
      ]),
    [
      [[1], [2]],
      [[0], [1]],
    ],
  ],
  [() => tl.einsum('ii', square), 7],
  [
    () => tl.einsum('j a', triangle),
    [
      [2, 1],
      [9, 1],
    ],
  ],
  [
    () => tl.einsum('...i,i', cube, [1, -2]),
    [
      [-3, -5],
      [-7, -9],
    ],
  ],
  [() => tl.einsum('i,ij,jk,k->', [1, 2], square, triangle, [1, 0]), 24],
  [() => tl.linalg.det(square), 8],
  [() => tl.linalg.slogdet(triangle).sign, -1],
  [() => tl.linalg.slogdet(triangle).logAbsDeterminant, Math.log(7)],
  [
    () => tl.linalg.inv(square),
    [
      [0.375, -0.25],
      [-0.25, 0.5],
    ],
  ],
  [() => tl.linalg.solve(triangle, [[3], [10]], { adjoint: true }), [[1], [1]]],
  [() => tl.linalg.triangularSolve(triangle, [[4], [5]]), [[2], [3]]],
  [() => tl.linalg.choleskySolve(tl.linalg.cholesky(square), [[8], [8]]), [[1], [2]]],
  [() => tl.linalg.cross([1, 0, 0], [0, 1, 0]), [0, 0, 1]],
  [() => tl.linalg.matrixTranspose([[[1, 2]]]), [[[1], [2]]]],
  [() => tl.linalg.matvec(triangle, [1, 2]), [20, 3]],
  [() => tl.linalg.trace(cube), [5, 13]],
  [() => tl.abs(tl.signal.rfft([1, 0, -1, 0])), [0, 2, 0]],
  [() => tl.real(tl.signal.rfft([[1, 1]], { fftLength: 4 })), [[2, 1, 0]]],
  [() => tl.signal.irfft(tl.signal.rfft(wave), { fftLength: [5] }), wave],
  [() => tl.signal.irfft([4], { fftLength: 4 }), [1, 1, 1, 1]],
  [() => tl.signal.irfft2d(tl.signal.rfft2d(cube)), cube],
  [() => tl.signal.irfft3d(tl.signal.rfft3d(tl.cast(cube, 'float64'))), cube],
  [() => tl.real(tl.signal.ifft(tl.signal.fft(wave))), wave],
  [
    () => tl.real(tl.signal.fft2d(square)),
    [
      [11, 1],
      [1, 3],
    ],
  ],
  [() => tl.real(tl.signal.ifft3d(tl.signal.fft3d(cube))), cube],
  [
    () =>
      tl.real(
        tl.signal.ifft2d([
          [4, 0],
          [0, 0],
        ]),
      ),
    [
      [1, 1],
      [1, 1],
    ],
  ],
  [() => tl.signal.hannWindow(4), [0, 0.5, 1, 0.5]],
  [() => tl.signal.hannWindow(1), [1]],
  [() => tl.signal.hammingWindow(3), [0.08, 1, 0.08]],
  [() => tl.signal.hannWindow(4, { periodic: false }), [0, 0.75, 0.75, 0]],
  [
    () => tl.signal.frame(wave, 3, 2),
    [
      [1, 2, 3],
      [3, 4, 5],
    ],
  ],
  [
    () => tl.signal.frame([wave], 2, 4, { padEnd: true }),
    [
      [
        [1, 2],
        [5, 0],
      ],
    ],
  ],
  [() => tl.signal.frame(wave, 9, 2), []],
  [
    () => tl.real(tl.signal.stft(wave, 4, 1)),
    [
      [6, -3, 0],
      [8, -4, 0],
    ],
  ],
  [() => tl.real(tl.signal.stft(wave, 3, 9, { windowFn: null })), [[6, -2, 2]]],
];

describe.each(
  examples.map(([make, value]) => [String(make).replace(/__\w+__/g, 'tl'), make, value] as const),
)('%s', (_name, make, value) => {
  test('eagerly', () => expect(make().array()).toEqual(near(value)));

  test('in a graph', () => {
    using graph = new tl.Graph();
    using session = new tl.Session(graph);
    expect(session.run(graph.asDefault(make)).array()).toEqual(near(value));
  });
});

test.each([
  'sin',
  'cos',
  'tan',
  'asin',
  'acos',
  'atan',
  'sinh',
  'cosh',
  'asinh',
  'acosh',
  'atanh',
] as const)('%s agrees with Math', (name) => {
  const x = name === 'acosh' ? 1.5 : 0.5;
  expect(tl[name](x).array()).toBeCloseTo(Math[name](x), 6);
});

test('acosh is NaN for any number below 1', () => {
  expect(tl.acosh([0.5, -3, -(2 ** 24 - 1)]).array()).toEqual([NaN, NaN, NaN]);
});

test('bad arguments are named', () => {
  expect(() => tl.einsum('ij,jk->ik', square)).toThrow(invalid('takes 2 operands'));
  expect(() => tl.einsum('ij->k', square)).toThrow(invalid("label 'k'"));
  expect(() => tl.einsum('i..j->j', square)).toThrow(invalid("Unexpected '.'"));
  expect(() => tl.einsum('i,i', [1, 2], wave)).toThrow(invalid('both size 2 and size 5'));
  expect(() =>
    tl.linalg.inv([
      [1, 2],
      [2, 4],
    ]),
  ).toThrow(invalid('not invertible'));
  expect(() => tl.bincount([1, -2])).toThrow(invalid('one is -2'));
  expect(() => tl.signal.frame(wave, 2, 0)).toThrow(invalid('frameStep'));
  expect(() => tl.reduceVariance(tl.constant([1, 2]))).toThrow(invalid('int32'));
});

test('one einsum follows changing shapes, and weights that it has packed', () => {
  const weights = tl.reshape(tl.sin(tl.linspace(0, 50, 24 * 20)), [24, 4, 5]);
  for (const rows of [7, 7, 7, 1, 30]) {
    const x = tl.reshape(tl.cos(tl.linspace(0, 9, rows * 24)), [rows, 24]);
    const expected = tl.reshape(tl.matmul(x, tl.reshape(weights, [24, 20])), [rows, 4, 5]);
    expect(tl.einsum('ac,cde->ade', x, weights).array()).toEqual(near(expected.array()));
  }
});

test('a transform of a large prime length finds a tone', () => {
  const length = 100_003;
  const tone = Float64Array.from({ length }, (_, i) => Math.cos((2 * Math.PI * 77 * i) / length));
  const magnitudes = tl.abs(tl.signal.rfft(tl.tensor(tone)));
  expect(magnitudes.slice('77').array()).toBeCloseTo(length / 2, 6);
  expect(tl.reduceSum(magnitudes).array()).toBeCloseTo(length / 2, 4);
});
