// Attention layers, beyond the answers that Keras recorded.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { loadKeras } from '../support/keras-saving.js';
import { expectNear, wave } from '../support/training.js';

beforeAll(() => tl.init());

const { layers, input } = tl.keras;
const valuesOf = (x: tl.Tensor) => Array.from(x.data() as Float32Array);

test('padding changes nothing through two blocks, nor once they are saved', async () => {
  const ids = input({ shape: [null], dtype: 'int32' });
  let x = layers.embedding(5, 4, { maskZero: true, embeddingsInitializer: 'he_normal' }).apply(ids);
  for (let i = 0; i < 2; i++)
    x = layers.add().apply([x, layers.multiHeadAttention(2, 2).apply(x, x)]);
  using model = tl.keras.model({ inputs: ids, outputs: layers.globalAveragePooling1d().apply(x) });
  using copy = await loadKeras(await model.save({ format: 'keras' }));
  const answer = (each: tl.keras.KerasModel, words: number[]) =>
    each.apply(tl.tensor([words], { dtype: 'int32' }));
  const expected = valuesOf(answer(model, [3, 1, 2]));
  for (const each of [model, copy]) expectNear(answer(each, [3, 1, 2, 0, 0]), expected);
  expect(model.layers).toHaveLength(7);
});

test('dropout falls on the scores, in training', () => {
  const layer = layers.attention({ dropout: 0.5, seed: 1 });
  const x = tl.ones([8, 2, 1]);
  const scores = (training: boolean) =>
    new Set(
      valuesOf(layer.apply<tl.Tensor[]>([x, x], { training, returnAttentionScores: true })[1]),
    );
  expect([scores(true), scores(false)]).toEqual([new Set([0, 1]), new Set([0.5])]);
});

test('heads drop scores too, but return them whole', () => {
  const layer = layers.multiHeadAttention(2, 2, { dropout: 0.5, seed: 1 });
  const x = wave([2, 4, 3], 0);
  const [trained, inferred] = [true, false].map((training) =>
    layer.apply<tl.Tensor[]>(x, x, { training, returnAttentionScores: true }).map(valuesOf),
  );
  expect(trained[0]).not.toEqual(inferred[0]);
  expect(trained[1]).toEqual(inferred[1]);
});

test('the causal setting is that option for every call', () => {
  const x = wave([1, 3, 2], 0);
  const expected = valuesOf(layers.attention().apply([x, x], { useCausalMask: true }));
  expectNear(layers.attention({ causal: true }).apply([x, x]), expected);
});

test.each<[string, (x: tl.Tensor) => unknown]>([
  ['needs a query and a value', (x) => layers.multiHeadAttention(1, 1).apply(x)],
  ['numHeads must be a positive integer', (x) => layers.multiHeadAttention(0, 1).apply(x, x)],
  ['distinct axes', (x) => layers.multiHeadAttention(1, 1, { attentionAxes: 5 }).apply(x, x)],
  ['only in their last axis', (x) => layers.multiHeadAttention(1, 1).apply(x, x, x.slice(':, 1:'))],
  ['must divide numQueryHeads', (x) => layers.groupQueryAttention(1, 3, 2).apply(x, x)],
  ['[query, value]', (x) => layers.attention().apply(x)],
])('refused: %s', (text, apply) => {
  expect(() => apply(tl.ones([1, 3, 2]))).toThrow(invalid(text));
});
