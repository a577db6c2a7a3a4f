// valueAndGrads, tapes and tl.gradients, and how gradients stay sparse.

import * as tl from 'tensorloom';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { MODES } from '../support/training.js';

beforeAll(() => tl.init());
afterEach(() => {
  vi.restoreAllMocks();
  tl.setDensifyPolicy();
});

type Fn = (x: tl.Operand) => tl.Tensor;

const dense = (gradient: tl.Gradient) => tl.convertToTensor(gradient!).array();
const gradientOf = (fn: Fn, x: tl.GradientSource) => tl.valueAndGrads(() => fn(x), [x]).grads[0];

function inSession(fn: Fn, x: tl.GradientSource): tl.Gradient {
  using graph = new tl.Graph();
  const [gradient] = graph.asDefault(() => {
    const source = x instanceof tl.Variable ? x : tl.identity(x);
    return tl.gradients([fn(source)], [source]);
  });
  using session = new tl.Session(graph);
  return gradient && session.run(gradient);
}

describe.each<[string, typeof gradientOf]>([
  ['eagerly', gradientOf],
  ['under trace', (fn, x) => tl.trace((x: tl.GradientSource) => gradientOf(fn, x))(x)],
  ['in a session', inSession],
])('%s', (_, differentiate) => {
  describe.each([
    ['variable', tl.variable],
    ['tensor', tl.tensor],
  ])('for a %s', (_, make) => {
    const of = (fn: Fn, values: number[] | number[][]) =>
      differentiate((x) => tl.reduceSum(fn(x)), make(values));

    test('a gather is sparse', () => {
      const gradient = of((v) => tl.gather(v, [1, 1]), [1, 2, 3, 4]);
      expect(gradient).toBeInstanceOf(tl.IndexedSlices);
      expect(dense(gradient)).toEqual([0, 2, 0, 0]);
    });

    test('a strided slice', () => {
      const gradient = of((v) => tl.stridedSlice(v, [0], [4], [2]), [1, 2, 3, 4]);
      expect(dense(gradient)).toEqual([1, 0, 1, 0]);
    });

    test('a batched gather', () => {
      const pick: Fn = (m) => tl.gather(m, [[2], [0]], { axis: 1, batchDims: 1 });
      // prettier-ignore
      expect(dense(of(pick, [[1, 2, 3], [4, 5, 6]]))).toEqual([[0, 0, 1], [1, 0, 0]]);
    });

    test('sparse plus dense is dense', () => {
      const gradient = of((v) => tl.add(tl.gather(v, [0, 0]), v), [1, 2]);
      expect((gradient as tl.Tensor).array()).toEqual([3, 1]);
    });

    test('several gathers accumulate sparsely', () => {
      const gradient = of((v) => tl.mul(tl.gather(v, [0]), tl.gather(v, [2n])), [2, 3, 5, 7]);
      expect((gradient as tl.IndexedSlices).indices.shape).toEqual([2]);
      expect(dense(gradient)).toEqual([5, 0, 2, 0]);
    });

    test('a slice update has gradients for its input and its value', () => {
      const update: Fn = (v) =>
        tl.tensorStridedSliceUpdate(
          v,
          [1],
          [3],
          [1],
          tl.mul(tl.stridedSlice(v, [0], [2], [1]), 10),
        );
      expect(dense(of(update, [1, 2, 3, 4]))).toEqual([11, 10, 0, 1]);
    });

    test('stopGradient makes a constant', () => {
      expect(dense(of((v) => tl.mul(v, tl.stopGradient(v)), [2, 3]))).toEqual([2, 3]);
      expect(of(tl.stopGradient, [2, 3])).toBeNull();
    });
  });

  test('an op without a gradient is named', () => {
    const fn: Fn = (x) => tl.rawOps.PreventGradient({ input: x }) as tl.Tensor;
    expect(() => differentiate(fn, tl.tensor(1))).toThrow(/PreventGradient/);
  });

  test('a large gradient that is made dense warns once, or throws', () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    const through = (rows: number) =>
      differentiate((x) => tl.gather(tl.transpose(x), [1]), tl.zeros([2, rows]));
    tl.setDensifyPolicy({ minElements: 100 });
    through(49);
    expect(warn).not.toHaveBeenCalled();
    through(50);
    through(60);
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/Op Transpose .* \(50, 2\)/)]]);
    tl.setDensifyPolicy({ action: 'throw', minElements: 100 });
    expect(() => through(50)).toThrow(refusal('FAILED_PRECONDITION', 'Op Transpose'));
  });
});

describe.each(MODES)('gradients of gradients %s', (_, prepare) => {
  const derivative =
    (fn: Fn): Fn =>
    (x) =>
      tl.convertToTensor(gradientOf(fn, x as tl.Tensor)!);

  test('go to any order', () => {
    const quartic: Fn = (x) => tl.square(tl.square(x));
    const third = prepare(derivative(derivative(derivative(quartic))));
    expect(third(tl.tensor([1, 2])).array()).toEqual([24, 48]);
  });

  test('pass through a sparse gradient of a variable', () => {
    using v = tl.variable([1, 2, 3]);
    const cubes: Fn = () => tl.pow(tl.gather(v, [2, 0, 2]), 3);
    expect(prepare(() => derivative(derivative(cubes))(v))().array()).toEqual([6, 0, 36]);
  });
});

describe('a tape', () => {
  test('watches trainable variables, and tensors when asked', () => {
    const [v, fixed, x] = [tl.variable(2), tl.variable(3, { trainable: false }), tl.tensor(5)];
    using tape = new tl.GradientTape({ persistent: true });
    const product = () => tl.mul(tl.mul(v, fixed), x);
    const values = (y: tl.Tensor) => tape.gradient(y, [v, fixed, x]).map((g) => g && dense(g));
    expect(values(tape.record(product))).toEqual([15, null, null]);
    tape.watch(x);
    expect(values(tape.record(product))).toEqual([15, null, 6]);
    expect(tape.watchedVariables()).toEqual([v]);
  });

  test('uses the value that a variable had, and the gradient that it is given', () => {
    using v = tl.variable([1, 2]);
    using tape = new tl.GradientTape();
    const y = tape.record(() => tl.square(v));
    v.assign([10, 20]);
    expect(dense(tape.gradient(y, v, { outputGradients: [1, 100] }))).toEqual([2, 400]);
    expect(() => tape.gradient(y, v)).toThrow(refusal('FAILED_PRECONDITION', 'persistent'));
  });

  test('can pause, and nest in another', () => {
    using x = tl.variable(3);
    using outer = new tl.GradientTape();
    using inner = new tl.GradientTape();
    const slope = outer.record(() => {
      const y = inner.record(() =>
        tl.mul(
          tl.square(x),
          inner.stopRecording(() => x.read()),
        ),
      );
      return inner.gradient(y, x) as tl.Tensor;
    });
    expect([slope.array(), dense(outer.gradient(slope, x))]).toEqual([18, 12]);
  });

  test('refuses an upstream gradient of another shape', () => {
    using v = tl.variable([1, 2]);
    using tape = new tl.GradientTape();
    const y = tape.record(() => tl.square(v));
    expect(() => tape.gradient(y, v, { outputGradients: [1] })).toThrow(invalid('target 0'));
  });
});

describe.each(MODES)('an IndexedSlices %s', (_, prepare) => {
  const rows = (values: number[], indices: number[]) => new tl.IndexedSlices(values, indices, [3]);

  test('stays sparse when scaled, summed and clipped', () => {
    const results = prepare(() => {
      const sum = tl.sumGradients([tl.scalarMul(2, rows([1, 2], [0, 2])), null, rows([1], [0])]);
      return [sum, tl.clipByNorm(sum!, 2.5), ...tl.clipByGlobalNorm([sum], 10).clipped];
    })();
    for (const each of results) expect(each).toBeInstanceOf(tl.IndexedSlices);
    // prettier-ignore
    expect(results.map(dense)).toEqual([[3, 0, 4], [1.5, 0, 2], [3, 0, 4]]);
  });

  test('is summed with a dense gradient of its shape', () => {
    const sum = prepare((x) => tl.sumGradients([rows([1, 2], [2, 2]), x]) as tl.Tensor);
    expect(sum(tl.ones([3])).array()).toEqual([1, 1, 4]);
    expect(() => sum(tl.ones([4]))).toThrow(invalid('one shape'));
    expect(tl.sumGradients([null])).toBeNull();
    expect(() => tl.scalarMul([1, 2], rows([1, 2], [0, 1]))).toThrow(invalid('scalar'));
  });

  test('is made dense by another op only as the policy allows', () => {
    tl.setDensifyPolicy({ action: 'throw', minElements: 3 });
    expect(prepare(() => tl.square(rows([2], [1])))).toThrow(
      refusal('FAILED_PRECONDITION', 'Square'),
    );
    expect(prepare(() => tl.convertToTensor(rows([2], [1])))().array()).toEqual([0, 2, 0]);
  });
});
