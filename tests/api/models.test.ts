// Models as TensorFlow exported them, against its own answers.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { describe, test } from 'vitest';

import { expectAnswers, MODELS } from './support/models.js';

describe.each([true, false])('with optimize: %s', (optimize) => {
  test.each(readdirSync(MODELS))('%s', async (name) => {
    using model = await tl.loadModel(join(MODELS, name), { optimize });
    await expectAnswers(model, name);
  });
});
