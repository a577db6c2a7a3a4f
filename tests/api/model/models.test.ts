// Models as TensorFlow exported them, against its own answers.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { describe, test } from 'vitest';

import { expectAnswers, MODELS } from '../support/models.js';

// To check the large models too, export them with scripts/tensorflow/make_models.py FOLDER.
const folder = process.env.TENSORLOOM_MODELS ?? MODELS;

describe.each([true, false])('with optimize: %s', (optimize) => {
  test.each(readdirSync(folder))('%s', async (name) => {
    using model = await tl.loadModel(join(folder, name), { optimize });
    await expectAnswers(model, join(folder, name));
  });
});
