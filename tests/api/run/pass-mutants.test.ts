// Each pattern that the planner rewrites, and its near misses, on ordinary and on awkward numbers.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { evaluate, mutate, parse, print, type Program } from '../support/mutants.js';
import { Dice } from '../support/random-graph.js';

beforeAll(() => tl.init());

const SIZE = 6;
const MUTANTS = 120;

const MOMENTS = 'm mean x; d sub x m; q square d; v mean q; e add v 0.001';
const PATTERNS: [name: string, text: string, fused: RegExp][] = [
  ['layer norm', `${MOMENTS}; s sqrt e; n div d s; t mul n g; y add t b`, /^Mean\+.*AddV2$/],
  ['layer norm with rsqrt', `${MOMENTS}; r rsqrt e; y mul d r`, /^Mean\+.*Mul$/],
  [
    "Keras's layer norm",
    'm mean x; q squaredDifference x m; v mean q; e add v 0.001; r rsqrt e; k mul r g; ' +
      'n negative m; o mul n k; p add o b; t mul x k; y add t p',
    /^Mean\+.*AddV2$/,
  ],
  ['an absolute z-score', `${MOMENTS}; z div q e; y sqrt z`, /^Mean$/],
  ['GELU', 'h mul x 0.5; z div x 1.41421356; e erf z; s add e 1; y mul h s', /^_Gelu$/],
  [
    'GELU by erfc',
    'h mul x 0.5; n negative x; z mul n 0.70710678; e erfc z; y mul h e',
    /^_GeluByErfc$/,
  ],
  [
    'a standardised product',
    'p matmul x W; d sub p b; s mul d g; t add s c; y relu t',
    /^MatMul\+_ApplyScales\+Relu$/,
  ],
  ['a residual', 'p matmul x W; s add p b; r add s x; y prelu r g', /^MatMul\+.*Prelu$/],
  ['a residual before a bias', 'p matmul x W; r add p x; s add r b; y steepRelu s', /^MatMul\+/],
  ['transposes', 't transpose x; u transpose t; v transpose u; y matmul v x', /^MatMul$/],
  [
    'batch norm',
    'p pad image; k conv p F; a abs c; n batchNorm k g b c a; y relu6 n',
    /^Conv2D\+.*Relu6$/,
  ],
  [
    'a scaled depthwise convolution',
    'p pad image; k depthwise p D; s mul k g; y add s b',
    /^Depthwise.*Scales$/,
  ],
  [
    'attention',
    'q mul x g; k mul x b; s matmul q k; d div s 8; m add d c; p softmax m; y matmul p x',
    /^MatMul\+RealDiv\+.*MatMul$/,
  ],
  ['a clamp', 'r relu x; m minimum r 6; y maximum m 0', /^Relu6$/],
  ['PReLU', 'p maximum x 0; n minimum x 0; s mul n 0.3; y add p s', /^Prelu$/],
  ["Keras's PReLU", 'p relu x; n negative x; r relu n; s mul -0.3 r; y add p s', /^Prelu$/],
  [
    'PReLU by abs',
    'p relu x; a abs x; d sub x a; s mul 0.3 d; h mul s 0.5; y add p h',
    /^_PreluByAbs$/,
  ],
  ['hard swish', 's add x 3; r relu6 s; p mul x r; y div p 6', /^_HardSwish$/],
  ['hard swish, scaled first', 'h mul 0.1666 x; s add x 3; r relu6 s; y mul h r', /^_HardSwish$/],
  [
    'channels first',
    't channelsFirst image; r steepRelu t; s add r t; p pad s; u channelsLast p; y mul u 2',
    /^AddV2$/,
  ],
  [
    "Keras's int8 layer",
    'a abs x; m greatest a; e add m 1e-7; s div 127 e; t mul x s; r round t; u minimum r 127; ' +
      'l maximum u -127; p int8Matmul l W; k mul s g; d div p k; z add d b; y relu z',
    /^_DynamicRangeMatMul$/,
  ],
  ['element-wise ops', 'd sub x b; s mul d d; m maximum s x; y div m g', /^Sub\+.*RealDiv$/],
];

const SHAPES: Record<string, number[]> = {
  x: [SIZE, SIZE],
  image: [1, 3, 3, SIZE],
  W: [SIZE, SIZE],
  F: [2, 2, SIZE, SIZE],
  D: [2, 2, SIZE, 1],
  g: [SIZE],
  b: [SIZE],
  c: [SIZE],
};

type Numbers = (ordinary: number, dice: Dice) => number;
const rarely =
  (...values: number[]): Numbers =>
  (x, dice) =>
    dice.below(12) === 0 ? dice.pick(values) : x;
const KINDS: Record<string, Numbers> = {
  ordinary: (x) => x,
  negative: (x) => -Math.abs(x) * 8,
  tiny: (x) => x * 1e-25,
  large: (x) => x * 1e7,
  huge: (x) => x * 1e25,
  zeros: rarely(0, -0),
  'not finite': rarely(NaN, Infinity, -Infinity),
};

function draw(name: string, kind: string, dice: Dice, nudge = 0): tl.Tensor {
  const ordinary = dice.tensor(SHAPES[name]).data() as Float32Array;
  const values = ordinary.map(
    (x, i) => KINDS[kind](x * 4 + 0.001, dice) * (1 + nudge * Math.sin(i * i + name.charCodeAt(0))),
  );
  return tl.tensor(values, { shape: SHAPES[name] });
}

/** Null if the ops do not fit together. */
function build(program: Program) {
  const graph = new tl.Graph();
  const variables = new Map<string, tl.Variable>();
  const feeds = new Map<string, tl.Tensor>();
  for (const name of ['W', 'F', 'D', 'g', 'b', 'c'])
    variables.set(name, tl.variable(tl.zeros(SHAPES[name])));
  const valueOf = (name: string) => {
    if (!(name in SHAPES)) return tl.constant(Number(name), { dtype: 'float32' });
    if (variables.has(name)) return tl.identity(variables.get(name)!);
    return feeds.set(name, tl.placeholder('float32', { shape: SHAPES[name] })).get(name)!;
  };
  const dispose = () => [graph, ...variables.values()].forEach((each) => each.dispose());
  try {
    const y = graph.asDefault(() => evaluate(program, valueOf));
    return { graph, variables, feeds, y, [Symbol.dispose]: dispose };
  } catch (error) {
    dispose();
    if (error instanceof tl.OpError && error.code === 'INVALID_ARGUMENT') return null;
    throw error;
  }
}

/** Returns the number of results that it compared. */
function compare(program: Program, seed: number): number {
  using built = build(program);
  if (!built) return 0;
  const { graph, variables, feeds, y } = built;
  using on = new tl.Session(graph);
  using off = new tl.Session(graph, { optimize: false });
  let compared = 0;
  for (const kind of Object.keys(KINDS)) {
    for (const odd of ['x', 'image', 'W', 'F', 'D', 'g', 'b', 'c']) {
      if (!program.some((line) => line.includes(odd, 2))) continue;
      const run = (session: tl.Session, nudge = 0) =>
        tl.tidy(() => {
          const dice = new Dice(seed);
          const valueOf = (name: string) =>
            draw(name, name === odd ? kind : 'ordinary', dice, nudge);
          for (const [name, variable] of variables) variable.assign(valueOf(name));
          const fed = new Map([...feeds].map(([name, x]) => [x, valueOf(name)]));
          return [...(session.run(y, fed).data() as Float32Array)];
        });
      const [got, wanted] = [run(on), run(off)];
      expect(got.length).toBe(wanted.length);
      const differs = (i: number) =>
        !Object.is(got[i], wanted[i]) &&
        !(Math.abs(got[i] - wanted[i]) <= 2e-5 * Math.abs(wanted[i]));
      compared += wanted.length;
      if (!wanted.some((_, i) => differs(i))) continue;
      // A rewrite may round differently, which must matter no more than the inputs' last digits do.
      const nudged = [2e-6, -3e-6, 4e-6, -7e-6, 9e-6, -1e-5].map((nudge) => run(off, nudge));
      // Sums that cancel keep the rounding of their terms, which are about as large as other results.
      const floor =
        1e-5 * Math.min(1, Math.max(...wanted.filter(Number.isFinite).map(Math.abs), 0));
      const wrong = wanted.findIndex((value, i) => {
        const slack = Math.max(...nudged.map((other) => Math.abs(other[i] - value)));
        return (
          differs(i) && !(Number.isFinite(value) && Math.abs(got[i] - value) <= 2 * slack + floor)
        );
      });
      expect
        .soft(
          wrong,
          `${print(program)}, with ${kind} ${odd}: ${got[wrong]} is not ${wanted[wrong]}`,
        )
        .toBe(-1);
    }
  }
  return compared;
}

test.each(PATTERNS)('%s, and programs one op from it', async (_, text, fused) => {
  const pattern = parse(text);
  using built = build(pattern)!;
  using session = new tl.Session(built.graph);
  const feeds = new Map([...built.feeds].map(([name, x]) => [x, tl.ones(SHAPES[name])]));
  const { nodes } = await tl.profile(() => session.run(built.y, feeds));
  expect(nodes.map(({ op }) => op)).toContainEqual(expect.stringMatching(fused));

  const dice = new Dice(text.length);
  const programs = [pattern, ...Array.from({ length: MUTANTS }, () => mutate(pattern, dice))];
  const compared = programs.filter((program, seed) => compare(program, seed) > 0);
  expect(compared.length).toBeGreaterThan(MUTANTS / 3);
});
