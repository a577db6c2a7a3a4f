// Gradients written in JavaScript: customGradient, and those of registered ops.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { MODES } from '../support/training.js';

const unary = (name: string) =>
  tl.OpDef.newBuilder().setName(name).addInputArg('x: float32').addOutputArg('y: float32').build();

beforeAll(async () => {
  await tl.init();
  tl.registerOp(unary('Cube'), {
    kernel: ([x]) =>
      tl.tensor(
        (x.data() as Float32Array).map((each) => each ** 3),
        { shape: x.shape as number[] },
      ),
    shape: ([x]) => [x],
    gradient: ([dy], { inputs: [x] }) => tl.mul(dy, tl.mul(3, tl.square(x))),
  });
  tl.registerOp(unary('Opaque'), { kernel: ([x]) => tl.negative(x) });
});

type Fn = (x: tl.Tensor) => tl.Tensor;

const derivative =
  (fn: Fn): Fn =>
  (x) =>
    tl.valueAndGrads(() => fn(x), [x]).grads[0] as tl.Tensor;

// Its slope is deliberately not its value's.
const doubled = tl.customGradient((x) => {
  const square = tl.square(x);
  return { value: tl.mul(x, 2), gradient: (dy) => tl.mul(dy, square) };
});
const cube: Fn = (x) => tl.rawOps.Cube({ x }) as tl.Tensor;

describe.each(MODES)('%s', (_, prepare) => {
  const at = (fn: Fn, x: number) => prepare(fn)(tl.tensor(x)).array();

  test('a custom gradient replaces the real one, and is itself differentiable', () => {
    expect(
      [doubled, derivative(doubled), derivative(derivative(doubled))].map((fn) => at(fn, 3)),
    ).toEqual([6, 9, 6]);
  });

  test('a registered op has its gradient, to any order', () => {
    expect([cube, derivative(cube), derivative(derivative(cube))].map((fn) => at(fn, 3))).toEqual([
      27, 27, 18,
    ]);
  });

  test('a custom gradient in a conditional or a loop may use plain numbers', () => {
    const steep = tl.customGradient((x) => ({ value: x, gradient: (dy) => tl.mul(dy, 100) }));
    const inBranch: Fn = (x) =>
      tl.cond(
        tl.greater(x, 0),
        () => steep(x),
        () => x,
      );
    const inLoop: Fn = (x) =>
      tl.whileLoop(
        (i) => tl.less(i, 2),
        (i, y) => [tl.add(i, 1), steep(y)],
        [0, x],
      )[1];
    expect([inBranch, inLoop].map((fn) => at(derivative(fn), 3))).toEqual([100, 10000]);
  });

  test('both hold inside a traced function, a conditional and a loop', () => {
    const both: Fn = (x) => tl.add(doubled(x), cube(x));
    const inBranch: Fn = (x) =>
      tl.cond(
        tl.greater(x, 0),
        () => both(x),
        () => x,
      );
    const inLoop: Fn = (x) =>
      tl.whileLoop(
        (i) => tl.less(i, 2),
        (i, y) => [tl.add(i, 1), doubled(y)],
        [0, x],
      )[1];
    expect([tl.trace(both), inBranch, inLoop].map((fn) => at(derivative(fn), 3))).toEqual([
      36,
      36,
      9 * 36,
    ]);
  });

  test('a custom gradient can be sparse, or absent, and have several outputs', () => {
    using table = tl.variable([1, 2, 3]);
    const pick = tl.customGradient((v: tl.Variable, ids: tl.Tensor) => ({
      value: [tl.gather(v, ids), tl.gather(v, ids)],
      gradient: (a, b) => [new tl.IndexedSlices(tl.sub(b, a), ids, [3]), null],
    }));
    const differentiate = prepare((ids) => tl.valueAndGrads(() => pick(table, ids)[0], [table]));
    const [gradient] = differentiate(tl.constant([2])).grads;
    expect(gradient).toBeInstanceOf(tl.IndexedSlices);
    expect(tl.convertToTensor(gradient!).array()).toEqual([0, 0, -1]);
  });

  test('a registered op without a gradient is named', () => {
    const opaque: Fn = (x) => tl.rawOps.Opaque({ x }) as tl.Tensor;
    expect(() => at(derivative(opaque), 1)).toThrow(
      refusal('UNIMPLEMENTED', /Opaque.* has no gradient/),
    );
  });

  test('a wrong custom gradient is refused', () => {
    const giving = (gradient: () => tl.InputGradients) => () =>
      at(derivative(tl.customGradient((x) => ({ value: x, gradient }))), 1);
    expect(giving(() => tl.ones([2]))).toThrow(invalid('must be float32'));
    expect(giving(() => [1, 2])).toThrow(invalid('each of 1 inputs'));
    expect(
      giving(() => {
        throw new RangeError('mine');
      }),
    ).toThrow(/mine/);
    using weight = tl.variable(2, { name: 'weight' });
    const hides = tl.customGradient((x) => ({ value: tl.mul(x, weight), gradient: (dy) => dy }));
    expect(() => at(hides, 1)).toThrow(invalid("variable 'weight'"));
  });
});

test('a custom gradient frees what it held, whether or not it was used', () => {
  using x = tl.tensor([1, 2]);
  const before = tl.memory();
  tl.tidy(() => void [doubled(x), derivative(doubled)(x)]);
  expect(tl.memory().numTensors).toBeLessThanOrEqual(before.numTensors);
  expect(tl.memory().numBytes).toBeLessThanOrEqual(before.numBytes);
});

test('a custom gradient in a traced conditional names a tensor that it takes from outside', () => {
  const fn: Fn = (x) => {
    const scaled = tl.customGradient((y) => ({ value: y, gradient: (dy) => tl.mul(dy, x) }));
    return tl.cond(
      tl.greater(x, 0),
      () => scaled(x),
      () => x,
    );
  };
  expect(() => tl.trace(derivative(fn))(tl.tensor(3))).toThrow('pass that tensor as an argument');
});
