// Files that Keras wrote give its answers.

import * as tl from 'tensorloom';
import { beforeAll, describe, test } from 'vitest';

import { casesOf, expectKerasAnswers, FAMILIES, loadCase } from '../support/keras-cases.js';

beforeAll(() => tl.init());

describe.each(FAMILIES)('%s', (family) => {
  test.each(casesOf(family).map((each) => [each.name, each] as const))('%s', async (_, each) => {
    using model = await loadCase(each);
    await expectKerasAnswers(model, each);
  });
});
