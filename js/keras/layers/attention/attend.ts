// Scaled dot-product attention, of queries, keys and values of the shape [batch, ..., heads, size].

import { softmax } from '../../../ops/activations.js';
import { einsum } from '../../../ops/einsum.js';
import { add, mul, sub } from '../../../ops/math-arithmetic.js';
import { cast, exp } from '../../../ops/math-functions.js';
import { logicalNot, where } from '../../../ops/math-logic.js';
import { reduceLogSumExp } from '../../../ops/reductions.js';
import { expandDims } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import { hiddenScore } from './masks.js';

/** Distinct letters for an einsum, starting at that place in the alphabet. */
export const letters = (count: number, start = 0) =>
  Array.from({ length: count }, (_, index) => String.fromCharCode(97 + start + index)).join('');

/** The scores have the other axes, then the queries' `axes`, then the keys'. */
export function equationsFor(rank: number, axes: readonly number[]) {
  const query = [...letters(rank)];
  const key = query.map((letter, axis) => (axes.includes(axis) ? letters(1, rank + axis) : letter));
  const others = query.slice(0, -1).filter((_, axis) => !axes.includes(axis));
  const scores = [others, ...[query, key].map((all) => axes.map((axis) => all[axis]))].flat();
  const [q, k, s] = [query, key, scores].map((each) => each.join(''));
  return {
    score: (queries: Tensor, keys: Tensor) => einsum(`${q},${k}->${s}`, queries, keys),
    mix: (weights: Tensor, values: Tensor) => einsum(`${s},${k}->${q}`, weights, values),
  };
}

/**
 * How scores are hidden. The ways differ for a query that sees no key: its weights are even if
 * scores are replaced, nearly so if they are lowered, and 0 if the weights are cleared too.
 */
export type Hiding = 'replace' | 'lower' | 'clear';

function softmaxOver(scores: Tensor, numAxes: number): Tensor {
  if (numAxes === 1) return softmax(scores);
  const axis = Array.from({ length: numAxes }, (_, index) => -1 - index);
  return exp(sub(scores, reduceLogSumExp(scores, { axis, keepDims: true })));
}

/** A softmax over the keys' `numAxes` axes. A `mask` without the heads' axis holds for each head. */
export function weigh(
  scores: Tensor,
  numAxes: number,
  mask: Tensor | undefined,
  hiding: Hiding,
): Tensor {
  if (!mask) return softmaxOver(scores, numAxes);
  while (mask.rank! < scores.rank!) {
    mask = expandDims(mask, Math.max(0, mask.rank! - 2 * numAxes));
  }
  const { dtype } = scores;
  const hidden =
    hiding === 'lower'
      ? add(scores, mul(cast(logicalNot(mask), dtype), hiddenScore(dtype)))
      : where(mask, scores, hiddenScore(dtype));
  const weights = softmaxOver(hidden, numAxes);
  return hiding === 'clear' ? where(mask, weights, 0) : weights;
}
