// Small programs, and all those that differ from one by a single op.

import * as tl from 'tensorloom';

import type { Dice } from './random-graph.js';

type Op = (...inputs: tl.Tensor[]) => tl.Tensor;

const UNARY: Record<string, Op> = {
  negative: tl.negative,
  abs: tl.abs,
  square: tl.square,
  sqrt: tl.sqrt,
  rsqrt: tl.rsqrt,
  reciprocal: tl.reciprocal,
  rootOfSquare: (x) => tl.sqrt(tl.square(x)),
  squareOfRoot: (x) => tl.square(tl.sqrt(x)),
  erf: tl.erf,
  erfc: tl.erfc,
  softmax: (x) => tl.softmax(x),
  relu: tl.relu,
  relu6: tl.relu6,
  steepRelu: (features) => tl.rawOps.LeakyRelu({ features, alpha: 2 }),
  mean: (x) => tl.reduceMean(x, { axis: -1, keepDims: true }),
  meanOfRows: (x) => tl.reduceMean(x, { axis: -2, keepDims: true }),
  sum: (x) => tl.reduceSum(x, { axis: -1, keepDims: true }),
  transpose: (x) => tl.transpose(x),
  channelsFirst: (x) => tl.rawOps.Transpose({ x, perm: [0, 3, 1, 2] }),
  channelsLast: (x) => tl.rawOps.Transpose({ x, perm: [0, 2, 3, 1] }),
  pad: (x) =>
    tl.pad(x, [
      [0, 0],
      [1, 0],
      [0, 1],
      [0, 0],
    ]),
  padWithOnes: (input) =>
    tl.rawOps.PadV2({
      input,
      paddings: [
        [0, 0],
        [1, 0],
        [0, 1],
        [0, 0],
      ],
      constant_values: 1,
    }),
};

const BINARY: Record<string, Op> = {
  add: tl.add,
  sub: tl.sub,
  mul: tl.mul,
  div: tl.div,
  maximum: tl.maximum,
  minimum: tl.minimum,
  squaredDifference: tl.squaredDifference,
  prelu: (x, alpha) => tl.rawOps.Prelu({ x, alpha }),
  matmul: tl.matmul,
  conv: tl.conv2d,
  depthwise: tl.depthwiseConv2d,
};

const OPS: Record<string, Op> = {
  ...UNARY,
  ...BINARY,
  greatest: (x) => tl.reduceMax(x, { axis: -1, keepDims: true }),
  round: tl.round,
  minimum: tl.minimum,
  int8Matmul: (a, b) => {
    const [x, y] = [a, b].map((each) => tl.cast(each, 'int8'));
    return tl.cast(tl.rawOps.BatchMatMulV3({ x, y, Tout: 'int32' }), 'float32');
  },
  batchNorm: (x, scale, offset, mean, variance) =>
    tl.rawOps.FusedBatchNormV3({ x, scale, offset, mean, variance, is_training: false }).y,
};

/** Each line is `result op operand...`, and the last one gives the answer. */
export type Program = string[][];

export const parse = (text: string): Program =>
  text.split(';').map((line) => line.trim().split(' '));
export const print = (program: Program) => program.map((line) => line.join(' ')).join('; ');

export function evaluate(program: Program, valueOf: (name: string) => tl.Tensor): tl.Tensor {
  const values = new Map<string, tl.Tensor>();
  for (const [result, op, ...operands] of program) {
    const inputs = operands.map((name) => {
      if (!values.has(name)) values.set(name, valueOf(name));
      return values.get(name)!;
    });
    values.set(result, OPS[op](...inputs));
  }
  return values.get(program.at(-1)![0])!;
}

/** Replaces an op, adds one, swaps an op's operands, or gives it another. */
export function mutate(program: Program, dice: Dice): Program {
  const at = dice.below(program.length);
  const [result, op, ...operands] = program[at];
  const earlier = program.slice(0, at + 1).flatMap((line) => line.slice(2));
  const lines = dice.pick<() => Program>([
    () => [[result, dice.pick(Object.keys(UNARY)), operands[0]]],
    () => [[result, dice.pick(Object.keys(BINARY)), operands[0], operands.at(-1)!]],
    () => [program[at], [result, dice.pick(Object.keys(UNARY)), result]],
    () => [program[at], [result, dice.pick(Object.keys(BINARY)), result, dice.pick(earlier)]],
    () => [[result, op, ...operands.toReversed()]],
    () => [[result, op, ...operands.with(dice.below(operands.length), dice.pick(earlier))]],
  ])();
  return program.toSpliced(at, 1, ...lines);
}
