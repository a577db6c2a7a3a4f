// What any version has saved still opens. scripts/make-saved-fixtures.mjs writes the files.

import { readdirSync } from 'node:fs';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { fixtureText } from '../support/fixtures.js';
import { embeddingRun, savedFixture } from '../support/saving.js';
import { expectNear } from '../support/training.js';

const versions = readdirSync(savedFixture('')).filter((name) => name.startsWith('tensorloom-'));

beforeAll(() => tl.init());

test('the first version is among them', () => expect(versions).toContain('tensorloom-0.1.0'));

describe.each(versions)('%s', (version) => {
  const { ids, losses, predictions } = JSON.parse(fixtureText(`saved/${version}/expected.json`));

  test('training goes on from its checkpoint', async () => {
    const { state, step, predict } = embeddingRun(new tl.optimizers.Adam());
    await tl.restoreCheckpoint(savedFixture(`${version}/checkpoint`), state);
    expectNear(tl.stack(losses.map(() => step(ids))), losses);
    expectNear(predict(ids), predictions);
  });

  test('training goes on in its SavedModel', async () => {
    const model = await tl.loadModel(savedFixture(`${version}/model`));
    const step = () => model.run(ids, { signature: 'train' }).output_0;
    expectNear(tl.stack(losses.map(step)), losses);
    expectNear(model.run(ids).output_0, predictions);
  });
});
