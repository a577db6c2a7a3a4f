// Recurrent and attention layers run on the GPU from start to end.
import * as tl from 'tensorloom';
import { describe, expect, test } from 'vitest';

import { wave } from '../api/support/training.js';
import { hasGpu } from './support/adapter.mjs';
import { expectSameValues } from './support/compare.mjs';

const { layers } = tl.keras;

describe.skipIf(!hasGpu)('with a mask, and without waiting', () => {
  test.each([
    ['an LSTM', (x) => layers.bidirectional(layers.lstm(3, { returnSequences: true })).apply(x)],
    ['a GRU', (x) => layers.gru(3).apply(x)],
    ['heads', (x) => layers.multiHeadAttention(2, 2).apply(x, x, { useCausalMask: true })],
  ])('%s', async (_, apply) => {
    const inputs = tl.keras.input({ shape: [null, 4], name: 'x' });
    using model = tl.keras.model({ inputs, outputs: apply(layers.masking().apply(inputs)) });
    using onGpu = await tl.loadModel(await model.save({ format: 'keras' }), { device: 'webgpu' });
    const x = tl.pad(wave([2, 6, 4], 0), [
      [0, 0],
      [1, 2],
      [0, 0],
    ]);
    const [result] = Object.values(await onGpu.runAsync({ x }));
    const { bytesFromGpu } = onGpu.placement;
    await expectSameValues(result, Object.values(model.run({ x }))[0]);
    expect([result.device, bytesFromGpu]).toEqual(['webgpu', 0]);
  });
});
