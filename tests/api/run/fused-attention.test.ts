// The ways in which files spell attention: each becomes one step, with the answer of its ops.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { expectClose, opsOf } from '../support/plans.js';
import { Dice } from '../support/random-graph.js';

beforeAll(() => tl.init());

const dice = new Dice(1);
const swap = (x: tl.Tensor, perm = [0, 2, 1, 3]) => tl.rawOps.Transpose({ x, perm });

/** Heads are [batch, length, heads, size], and `seen` is [batch, 1, queries, keys]. */
type Spelling = (q: tl.Tensor, k: tl.Tensor, v: tl.Tensor, seen: tl.Tensor) => tl.Tensor;

const scoresOf = (q: tl.Tensor, k: tl.Tensor) => tl.matmul(swap(q), swap(k), { transposeB: true });
const mix = (weights: tl.Tensor, v: tl.Tensor) => swap(tl.matmul(weights, swap(v)));

const SPELLINGS: Record<string, Spelling> = {
  'Keras 3': (q, k, v, seen) => {
    const scores = tl.mul(tl.einsum('BTNH,BSNH->BNTS', q, k), 0.5);
    return tl.einsum('BNTS,BSNH->BTNH', tl.softmax(tl.where(seen, scores, -1e9)), v);
  },
  'Keras with dropout': (q, k, v, seen) => {
    const weights = tl.softmax(tl.where(seen, tl.einsum('aecd,abcd->acbe', k, q), -1e9));
    return tl.einsum('acbe,aecd->abcd', tl.where(seen, weights, 0), v);
  },
  'an added mask': (q, k, v, seen) =>
    mix(tl.softmax(tl.add(tl.div(scoresOf(q, k), 3), tl.where(seen, 0, -1e4))), v),
  'a mask of what is hidden': (q, k, v, seen) =>
    mix(tl.softmax(tl.where(tl.logicalNot(seen), -3e38, scoresOf(q, k))), v),
  'a mask of keys': (q, k, v, seen) =>
    mix(tl.softmax(tl.where(seen.slice(':, :, -1:'), scoresOf(q, k), -1e9)), v),
  'a mask of queries': (q, k, v, seen) =>
    mix(tl.mul(tl.softmax(scoresOf(q, k)), tl.cast(seen.slice('..., -1:'), 'float32')), v),
  'transposed keys': (q, k, v) => mix(tl.softmax(tl.matmul(swap(q), swap(k, [0, 2, 3, 1]))), v),
  'a soft cap': (q, k, v) => mix(tl.softmax(tl.mul(tl.tanh(scoresOf(q, k)), 5)), v),
  'shared keys': (q, k, v) =>
    mix(tl.softmax(scoresOf(q, k.slice(':, :, :1'))), v.slice(':1, :, :1')),
  'a softmax of rows': (q, k, v) => {
    const scores = scoresOf(q, k);
    const shape = scores.shape as number[];
    return mix(tl.reshape(tl.softmax(tl.reshape(scores, [-1, shape[3]])), shape), v);
  },
};

describe.each(Object.entries(SPELLINGS))('%s', (_, attend) => {
  test.each([
    [2, 5, 7, 3, 4, 6],
    [1, 150, 37, 2, 9, 17],
    [2, 1, 70, 2, 70, 8],
    [1, 6, 1, 2, 3, 5],
    [3, 4, 4, 1, 1, 1],
    [0, 4, 4, 2, 3, 3],
  ])('%i times %i queries of %i keys', async (batch, queries, keys, heads, keySize, valueSize) => {
    const q = dice.tensor([batch, queries, heads, keySize]);
    const k = dice.tensor([batch, keys, heads, keySize]);
    const v = dice.tensor([batch, keys, heads, valueSize]);
    // The first query sees nothing.
    const flags = Array.from({ length: batch * queries * keys }, (_, i) => i >= keys && i % 3 > 0);
    const seen = tl.tensor(flags, { shape: [batch, 1, queries, keys], dtype: 'bool' });
    const traced = tl.trace(attend);
    expectClose(traced(q, k, v, seen), attend(q, k, v, seen));
    const ops = await opsOf(() => traced(q, k, v, seen));
    expect(ops.filter((op) => /MatMul|Einsum|Softmax|Transpose/.test(op))).toHaveLength(1);
  });
});

test.each<[string, (x: tl.Tensor) => tl.Tensor]>([
  [
    'a bias that enlarges the scores',
    (x) => tl.matmul(tl.softmax(tl.add(tl.matmul(x, x), tl.stack([x, tl.square(x)]))), x),
  ],
  [
    'values that enlarge the result',
    (x) => tl.matmul(tl.softmax(tl.matmul(x, x)), tl.stack([x, tl.square(x)])),
  ],
  ['transposed weights', (x) => tl.matmul(tl.softmax(tl.matmul(x, x)), x, { transposeA: true })],
  ['transposed queries', (x) => tl.matmul(tl.softmax(tl.matmul(x, x, { transposeA: true })), x)],
  ['weights on the right', (x) => tl.matmul(x, tl.softmax(tl.matmul(x, x)))],
  [
    'a softmax of whole matrices',
    (x) => tl.matmul(tl.reshape(tl.softmax(tl.reshape(tl.matmul(x, x), [4, 16])), [4, 4, 4]), x),
  ],
  ['a sum over heads', (x) => tl.einsum('hqk,hkv->qv', tl.softmax(tl.matmul(x, x)), x)],
  [
    'keys for each query',
    (x) => tl.matmul(tl.softmax(tl.einsum('qd,qkd->qk', x.slice('0'), x)), x),
  ],
])('%s give the answer of their ops', (_, fn) => {
  const x = dice.tensor([4, 4, 4]);
  expectClose(tl.trace(fn)(x), fn(x));
});

test('a query whose scores are all hidden by infinities gives NaN, and no other does', () => {
  const attend = tl.trace((x: tl.Tensor, seen: tl.Tensor) =>
    tl.matmul(tl.softmax(tl.where(seen, tl.matmul(x, x), -Infinity)), x),
  );
  const x = tl.tensor([1, 2, 3, 4], { shape: [2, 2], dtype: 'float32' });
  const seen = tl.tensor([false, false, true, false], { shape: [2, 2] });
  expect([...attend(x, seen).data()]).toEqual([NaN, NaN, 1, 2]);
});
