// The common layers give Keras's answers on the GPU, and read nothing back on the way.
import { describe, expect, test } from 'vitest';

import { casesOf, loadCase } from '../api/support/keras-cases.js';
import { decode } from '../api/support/recorded.js';
import { hasGpu } from './support/adapter.mjs';
import { expectSameValues } from './support/compare.mjs';

// Every shader takes long to compile in software, so these few stand for the rest.
const CASES = casesOf('layers').filter(({ name }) =>
  /^(images|normalization|embeddings) /.test(name),
);

describe.skipIf(!hasGpu)('on the GPU', () => {
  test.each(CASES.map((each) => [each.name, each]))('%s', async (_, recorded) => {
    using model = await loadCase(recorded, { device: 'webgpu' });
    const keys = Object.keys(model.signatures.serving_default.inputs);
    const feeds = new Map(keys.map((key, i) => [key, decode(recorded.inputs[i])]));
    const results = Object.values(await model.runAsync(feeds));
    const { bytesFromGpu } = model.placement;
    for (const [i, each] of recorded.outputs.entries()) {
      await expectSameValues(results[i], decode(each));
    }
    expect(bytesFromGpu).toBe(0);
  });
});
