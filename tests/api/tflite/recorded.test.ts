// Tiny .tflite files give what the interpreter gave.

import * as tl from 'tensorloom';
import { describe, test } from 'vitest';

import { casesOf, expectAnswers, FAMILIES, feedsOf, fileOf } from '../support/tflite-cases.js';

describe.each(FAMILIES)('%s', (family) => {
  test.each(casesOf(family))('$name', async (recorded) => {
    using model = await tl.loadModel(fileOf(recorded.name));
    for (const run of recorded.runs)
      await expectAnswers(Object.values(model.run(feedsOf(model, run))), run, recorded);
  });
});
