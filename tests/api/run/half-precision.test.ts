// Plans compute half types in float32. Eager ops, which round every result, say what must survive.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { evaluate, mutate, parse, print } from '../support/mutants.js';
import { opsOf } from '../support/plans.js';
import { Dice } from '../support/random-graph.js';

beforeAll(() => tl.init());

type Program = (x: tl.Tensor) => tl.Tensor;

const SIZE = 12;
const wide = (x: tl.Tensor) => tl.cast(x, 'float32');
const valuesOf = (x: tl.Tensor) => [...(wide(x).data() as Float32Array)];

describe.each(['float16', 'bfloat16'] as const)('%s', (dtype) => {
  const dice = new Dice(16);
  const half = (x: tl.Tensor | tl.Variable | number) => tl.cast(x, dtype);
  const weights = (...shape: number[]) => tl.variable(dice.tensor(shape));
  const [rounding, gap, largest] =
    dtype === 'float16'
      ? ['_RoundToHalf', 2 ** -10, 65504]
      : ['_RoundToBFloat16', 2 ** -7, 3.38e38];
  let [w, b, identity]: tl.Variable[] = [];
  beforeAll(() => {
    [w, b, identity] = [weights(SIZE, SIZE), weights(SIZE), tl.variable(tl.eye(SIZE))];
  });
  const dense = (x: tl.Tensor) => tl.add(tl.matmul(x, half(w)), half(b));
  // A product that adds no rounding of its own.
  const copy = (x: tl.Tensor) => tl.matmul(x, half(identity));
  const input = () => half(tl.mul(dice.tensor([SIZE, SIZE]), 4));

  async function planOf(fn: Program, x = input()): Promise<string[]> {
    const traced = tl.trace(fn);
    const [got, wanted] = [valuesOf(traced(x)), valuesOf(fn(x))];
    const errors = wanted.map((value, i) => Math.abs(got[i] - value));
    expect(Math.max(...errors)).toBeLessThan(4 * gap * Math.max(...wanted.map(Math.abs)));
    return opsOf(() => traced(x));
  }

  test('between products, batch normalization is folded and nothing is cast', async () => {
    const [first, each, last] = [weights(1, 1, 3, 8), weights(3, 3, 8, 1), weights(1, 1, 8, 4)];
    const [scale, offset] = [weights(8), weights(8)];
    const normalize = (x: tl.Tensor) => tl.relu6(half(tl.add(tl.mul(wide(x), scale), offset)));
    const block = (x: tl.Tensor) => {
      const expanded = normalize(tl.conv2d(x, half(first)));
      return tl.conv2d(normalize(tl.depthwiseConv2d(expanded, half(each))), half(last));
    };
    const ops = await planOf(block, half(dice.tensor([1, 5, 5, 3])));
    expect(ops.filter((op) => !op.includes('Conv'))).toEqual(['Cast', 'Cast']);
  });

  test('GELU is found, though its constant has few digits', async () => {
    const gelu = (x: tl.Tensor) => tl.mul(tl.mul(x, 0.5), tl.add(tl.erf(tl.div(x, Math.SQRT2)), 1));
    const ops = await planOf((x) => copy(gelu(dense(x))));
    expect(ops).toEqual(['Cast', 'Cast', 'MatMul', 'MatMul+AddV2', '_Gelu']);
  });

  test('roundings that stay are steps of one expression', async () => {
    const ops = await planOf((x) => tl.tanh(tl.square(x)));
    expect(ops).toEqual(['Cast', 'Cast', `Square+${rounding}+Tanh`]);
  });

  const mask = () => tl.fill([SIZE], half(-largest / 2));
  test('attention is one step, in which a mask still swallows the scores', async () => {
    const attend = (x: tl.Tensor) => {
      const scores = tl.mul(tl.matmul(x, x, { transposeB: true }), 0.3);
      return tl.matmul(tl.softmax(tl.add(scores, mask())), x);
    };
    expect(await planOf(attend)).toEqual([
      'Cast',
      'Cast',
      expect.stringMatching(/^MatMul.*MatMul$/),
    ]);
  });

  test.each<[string, Program]>([
    ['all that follows the last product', (x) => tl.tanh(tl.mul(dense(x), 0.3))],
    ['all before the first', (x) => copy(tl.tanh(tl.mul(tl.exp(x), 0.3)))],
    ['a result that is widened', (x) => tl.mul(wide(dense(x)), 3)],
    ['an overflow that is scaled down', (x) => tl.div(tl.mul(dense(x), largest), largest)],
    ['a round trip', (x) => copy(half(tl.mul(wide(half(tl.mul(wide(copy(x)), 1e5))), 1e-5)))],
    ['a round trip in a float32 model', (x) => tl.matmul(wide(half(tl.matmul(wide(x), w))), w)],
    ['simulated quantization', (x) => copy(tl.div(tl.round(tl.mul(dense(x), 100)), 128))],
    ['rounding by a large term', (x) => copy(tl.sub(tl.add(dense(x), 1.5 / gap), 1.5 / gap))],
    ['a fraction', (x) => ((y) => copy(tl.sub(y, tl.floor(y))))(tl.mul(dense(x), 100))],
    ['a comparison', (x) => copy(half(tl.equal(tl.add(tl.mul(dense(x), gap / 16), 1), 1)))],
    ['arg-max among ties', (x) => tl.argMax(tl.add(dense(x), 16 / gap), { axis: 1 })],
    ['a cast to integers', (x) => tl.cast(tl.mul(dense(x), 1000), 'int32')],
    ['a bitcast', (x) => tl.rawOps.Bitcast({ input: tl.mul(dense(x), 3), type: 'int16' })],
    ['a mask that hides everything', (x) => copy(tl.softmax(tl.add(dense(x), mask())))],
    ['a mask that overflows', (x) => copy(tl.softmax(tl.add(dense(x), tl.mul(mask(), 4))))],
    [
      'a check for an overflow in an earlier layer',
      (x) => tl.isFinite(copy(tl.div(copy(tl.mul(dense(x), largest / 4)), largest))),
    ],
    [
      'a counter that stops growing',
      () =>
        tl.whileLoop(
          (i: tl.Tensor) => tl.less(i, 8),
          (i: tl.Tensor, count: tl.Tensor) => [tl.add(i, 1), tl.add(tl.add(count, 1), 1)],
          [tl.constant(0, { dtype: 'int32' }), half(2 / gap - 4)],
        )[1],
    ],
  ])('%s is as in TensorFlow', (_, fn) => {
    const x = input();
    expect(valuesOf(tl.trace(fn)(x))).toEqual(valuesOf(fn(x)));
  });

  test('a loop widens its weights once, and again when they change', async () => {
    const large = tl.variable(tl.div(dice.tensor([64, 64]), 4));
    const recur = (x: tl.Tensor) =>
      tl.whileLoop(
        (i: tl.Tensor) => tl.less(i, 5),
        (i: tl.Tensor, h: tl.Tensor) => [tl.add(i, 1), tl.tanh(tl.matmul(h, half(large)))],
        [tl.constant(0, { dtype: 'int32' }), x],
      )[1];
    const [traced, x] = [tl.trace(recur), half(dice.tensor([1, 64]))];
    for (let round = 0; round < 2; round++) {
      expect(valuesOf(traced(x))).toEqual(valuesOf(recur(x)));
      const { nodes } = await tl.profile(() => traced(x));
      const computed = nodes.filter(({ op }) => op !== 'ReadVariableOp');
      expect(Math.max(...computed.map(({ bytes }) => bytes))).toBe(64 * 4);
      large.assign(tl.negative(large));
    }
  });

  test('weights that a float32 model stores in 16 bits are widened once', async () => {
    const [stored, x] = [half(dice.tensor([64, 64])), dice.tensor([2, 64])];
    expect(await planOf((x) => tl.matmul(x, wide(stored)), x)).toEqual(['MatMul']);
  });

  test('a table and a cache stay narrow', async () => {
    const [table, cache] = [half(dice.tensor([500, SIZE])), half(dice.tensor([500, SIZE]))];
    const step = tl.trace((ids: tl.Tensor, past: tl.Tensor) =>
      tl.concat([past, dense(tl.gather(table, ids))], 0),
    );
    const { nodes } = await tl.profile(() => step(tl.constant([3], { dtype: 'int32' }), cache));
    expect(Math.max(...nodes.map(({ bytes }) => bytes))).toBe(501 * SIZE * 2);
  });

  test.each([
    'm mean x; d sub x m; q square d; v mean q; e add v 0.001; r rsqrt e; n mul d r; y add n b',
    'h mul x 0.5; z div x 1.41421356; e erf z; s add e 1; y mul h s',
    'p matmul x W; d sub p b; s mul d b; t add s x; y relu t',
  ])('with at most one product, programs near "%s" round after every op', (text) => {
    const operands = new Map([...Object.entries({ W: w, b })]);
    let compared = 0;
    for (let round = 0; round < 60; round++) {
      const program = round === 0 ? parse(text) : mutate(parse(text), dice);
      if (print(program).split(/matmul|conv|depthwise/).length > 2) continue;
      const fn: Program = (x) =>
        evaluate(program, (name) => (name === 'x' ? x : half(operands.get(name) ?? Number(name))));
      const x = half(tl.mul(input(), dice.pick([1, 1e-5, 300])));
      let wanted: number[];
      try {
        wanted = valuesOf(fn(x));
      } catch (error) {
        if (error instanceof tl.OpError && error.code === 'INVALID_ARGUMENT') continue;
        throw error;
      }
      expect(valuesOf(tl.trace(fn)(x)), print(program)).toEqual(wanted);
      compared++;
    }
    expect(compared).toBeGreaterThan(20);
  });
});
