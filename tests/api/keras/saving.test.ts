// Every recorded model is saved and opened again. tests/interop has Keras open the same files.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { casesOf, expectKerasAnswers, FAMILIES, loadCase } from '../support/keras-cases.js';
import { configIn, loadKeras } from '../support/keras-saving.js';

beforeAll(() => tl.init());

describe.each(FAMILIES)('%s', (family) => {
  test.each(casesOf(family).map((each) => [each.name, each] as const))('%s', async (_, each) => {
    using model = await loadCase(each);
    const saved = await model.save({ format: 'keras' });
    using copy = await loadKeras(saved);
    expect(configIn(await copy.save({ format: 'keras' }))).toEqual(configIn(saved));
    await expectKerasAnswers(copy, each);
  });
});
